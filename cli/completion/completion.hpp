#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

using ListSubcommands = std::vector<Subcommand> (*)();

Subcommand completion_command(ListSubcommands list);

}  // namespace plumb::cli
