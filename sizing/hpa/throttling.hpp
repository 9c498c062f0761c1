#pragma once

#include "kube/api/sizes.hpp"
#include "kube/api/vpa.hpp"
#include "sizing/hpa/cpu_fit.hpp"
#include "sizing/limits/namespace_limits.hpp"

// A container cannot use more CPU than its limit. If the limit is too small a part of the pod's
// requests, a throttled pod stays below the HPA's target, and the HPA never adds another.
namespace plumb::sizing {

/// What decides the CPU limit that goes with a container's request.
struct LimitFacts {
  kube::Allocation has;
  const kube::ContainerPolicy& policy;
  const NamespaceLimits& ranges;
};

/// Narrows the share to the requests with which the container, at its limit, still makes the HPA
/// scale out. It asks for no more than the template achieves. `in_templates` is the sum over the
/// containers that the metric counts.
CpuShare with_room_to_scale_out(CpuShare share, const LimitFacts& limit, Amount in_templates,
                                const kube::HpaMetric& metric);

}  // namespace plumb::sizing
