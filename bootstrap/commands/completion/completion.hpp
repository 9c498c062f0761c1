#pragma once

#include "bootstrap/commands/frame/tool.hpp"

namespace plumb::cli {

Tool completion_tool();

}  // namespace plumb::cli
