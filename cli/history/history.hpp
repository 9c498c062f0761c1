#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

Subcommand history_command();

}  // namespace plumb::cli
