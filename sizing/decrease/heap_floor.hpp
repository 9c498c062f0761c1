#pragma once

#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// From the VPA's annotation if that names the container, and otherwise from the pod.
kube::Heap heap_of(const kube::Container& container, const VpaView& view);

/// The memory that the heap needs in a container with that limit, but no more than `stated`.
kube::Allocation heap_floor(const kube::Heap& heap, Amount limit, const kube::Allocation& stated);

}  // namespace plumb::sizing
