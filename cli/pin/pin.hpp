#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

Subcommand pin_command();
Subcommand unpin_command();
Subcommand undo_command();

}  // namespace plumb::cli
