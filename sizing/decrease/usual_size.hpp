#pragma once

#include "sizing/inventory/vpa_view.hpp"

// The size of a workload as its pods have it.
namespace plumb::sizing {

/// The scheduled pods that have the workload's size, and not one of their own from a trial, a
/// rescue or their usage. If all are busy, they all count. `record` may be null.
std::vector<const kube::Pod*> usual_pods(const VpaView& view, const kube::SizeRecord* record);

/// What the kubelet has applied, with the CPU of `otherwise` for a boosted container. A limit that
/// stands for none is zero.
kube::Sizes sizes_of(const kube::Pod& pod, const kube::Sizes& otherwise);

/// The most that the pods have. If any of them has no limit, that is the most.
kube::Sizes largest_of(std::span<const kube::Pod* const> pods, const kube::Sizes& otherwise);

/// The most that the usual pods have. A container that none of them has gets its last known size.
kube::Sizes usual_size(const VpaView& view, const kube::SizeRecord* record);

}  // namespace plumb::sizing
