#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

Subcommand plan_command();

}  // namespace plumb::cli
