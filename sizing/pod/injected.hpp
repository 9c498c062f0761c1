#pragma once

#include <vector>

#include "sizing/limits/violation.hpp"

// Containers that another webhook adds after the last call of Plumb's, as under a registration
// without `reinvocationPolicy: IfNeeded`. Plumb's cannot size them, but LimitRanges, quotas and the
// scheduler count them.
namespace plumb::sizing {

/// A new pod with, after its own, the containers that were injected into `sibling`, if there is
/// one.
kube::Pod with_injections(kube::Pod pod, const kube::Pod* sibling);

/// Cuts `changes` down to those that a new pod would get, and says if it would be refused for that.
std::optional<Violation> drop_injected(const kube::Pod& pod,
                                       std::vector<kube::ContainerChange>& changes,
                                       const NamespaceLimits& limits);

}  // namespace plumb::sizing
