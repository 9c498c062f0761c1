#pragma once

#include "cli/common/find_vpa.hpp"
#include "cli/explain/explanation.hpp"

namespace plumb::cli::explain {

/// Finds the VPA, and reads the objects that concern it. It needs no RBAC outside the namespace.
Result<Inputs> gather(Api& api, Console& console, const ResourceArg& arg, const Name& ns,
                      const sizing::VpaFlags& flags, Time now);

}  // namespace plumb::cli::explain
