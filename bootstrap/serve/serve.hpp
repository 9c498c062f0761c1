#pragma once

#include "config/options.hpp"

namespace plumb {

/// Runs until SIGTERM or SIGINT, and then ends the process. It returns only if it cannot start.
Error serve(const Options& options, const Host& host);

}  // namespace plumb
