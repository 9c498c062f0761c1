#pragma once

#include "bootstrap/commands/frame/tool.hpp"

namespace plumb::cli {

Tool report_tool();

}  // namespace plumb::cli
