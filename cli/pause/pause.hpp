#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

Subcommand pause_command();
Subcommand resume_command();

}  // namespace plumb::cli
