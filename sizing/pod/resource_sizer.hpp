#pragma once

#include "sizing/pod/pod_size.hpp"

namespace plumb::sizing {

/// The resources whose ratio of limit to request is kept. While the kubelet cannot lower a limit,
/// the applied limit has lost that ratio.
inline const kube::Requirements& basis_of(const kube::Container& container) {
  return container.awaits_lower_memory_limit() ? container.spec : container.current();
}

/// Works out one resource for all the containers of a pod. `sizes` has an entry for each.
void size_resource(Resource resource, const kube::Pod& pod, const kube::VpaSpec& spec,
                   const kube::Recommendation& recommendation, const NamespaceLimits& limits,
                   const PodFloors& floors, std::span<ContainerSize> sizes);

}  // namespace plumb::sizing
