#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

Subcommand trace_command();

}  // namespace plumb::cli
