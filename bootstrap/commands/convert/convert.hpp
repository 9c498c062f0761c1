#pragma once

#include "bootstrap/commands/frame/tool.hpp"

namespace plumb::cli {

Tool convert_tool();

}  // namespace plumb::cli
