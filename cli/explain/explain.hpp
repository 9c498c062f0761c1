#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

Subcommand explain_command();

}  // namespace plumb::cli
