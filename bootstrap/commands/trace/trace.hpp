#pragma once

#include "bootstrap/commands/frame/tool.hpp"

namespace plumb::cli {

Tool trace_tool();

}  // namespace plumb::cli
