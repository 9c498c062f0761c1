#pragma once

#include "cli/common/subcommand.hpp"

namespace plumb::cli {

Subcommand doctor_command();

}  // namespace plumb::cli
