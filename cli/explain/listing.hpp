#pragma once

#include "cli/common/kubectl_flags.hpp"

namespace plumb::cli::explain {

/// Prints the namespace's VPAs, for `plumb explain` without a name.
Result<> print_listing(Cluster& cluster, Console& console, bool is_json, Time now);

}  // namespace plumb::cli::explain
