#pragma once

#include "bootstrap/commands/frame/tool.hpp"

namespace plumb::cli {

Tool explain_tool();

}  // namespace plumb::cli
