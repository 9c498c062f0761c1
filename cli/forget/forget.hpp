#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

Subcommand forget_command();

}  // namespace plumb::cli
