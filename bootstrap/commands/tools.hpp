#pragma once

#include "bootstrap/commands/frame/tool.hpp"

namespace plumb::cli {

/// Every command for people, in the order of the help.
std::vector<Tool> all_tools();

}  // namespace plumb::cli
