#pragma once

#include "bootstrap/commands/frame/tool.hpp"

namespace plumb::cli {

Tool replay_tool();

}  // namespace plumb::cli
