#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

Subcommand export_command();

}  // namespace plumb::cli
