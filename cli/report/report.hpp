#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

Subcommand report_command();

}  // namespace plumb::cli
