#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

Subcommand replay_command();

}  // namespace plumb::cli
