#pragma once

#include "bootstrap/commands/frame/tool.hpp"

namespace plumb::cli {

Tool doctor_tool();

}  // namespace plumb::cli
