#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

Subcommand convert_command();

}  // namespace plumb::cli
