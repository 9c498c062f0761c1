#pragma once

#include "cli/common/find_vpa.hpp"
#include "cli/common/kubectl_flags.hpp"
#include "config/trace_target.hpp"

namespace plumb::cli {

/// The VPA that `plumb explain` would choose. A VPA or a pod may also be one that no longer exists.
Result<tracing::Target> find_target(Cluster& cluster, const ResourceArg& arg, Console& console);

}  // namespace plumb::cli
