#pragma once

#include <vector>

#include "sizing/limits/violation.hpp"

// Containers that another webhook adds after the last call to Plumb's webhook. That happens if it
// lacks `reinvocationPolicy: IfNeeded`. Plumb cannot size them, but LimitRanges, quotas and the
// scheduler count them.
namespace plumb::sizing {

/// Appends to a new pod the containers that were injected into `sibling`, which may be null.
kube::Pod with_injections(kube::Pod pod, const kube::Pod* sibling);

/// Removes the changes to injected containers. Returns why the pod would then be refused, if so.
std::optional<Violation> drop_injected(const kube::Pod& pod,
                                       std::vector<kube::ContainerChange>& changes,
                                       const NamespaceLimits& limits);

}  // namespace plumb::sizing
