#pragma once

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// From the VPA's annotation if that names the container, and otherwise from the pod.
kube::Heap heap_of(const kube::Container& container, const VpaView& view);

/// The two are equal if the limit is known.
struct LimitRead {
  Amount least;
  Amount most;
};

/// The memory limit from which a running process has taken its heap. Nothing if it takes none, or
/// if Plumb changes that limit only together with a restart.
std::optional<LimitRead> limit_read_at_start(const kube::Pod& pod, const kube::Container& container,
                                             const VpaView& view);

/// What a heap that follows its limit gets after an OOM kill at that limit, under a rule.
Amount limit_after_kill(Amount limit);

/// The memory that the heap needs in a container with that limit, but no more than `stated`.
kube::Allocation heap_floor(const kube::Heap& heap, Amount limit, const kube::Allocation& stated);

}  // namespace plumb::sizing
