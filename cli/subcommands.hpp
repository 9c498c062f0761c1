#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

/// Every command for people, in the order of the help.
std::vector<Subcommand> all_subcommands();

}  // namespace plumb::cli
