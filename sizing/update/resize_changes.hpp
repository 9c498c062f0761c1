#pragma once

#include <span>
#include <vector>

#include "kube/api/pod_patch.hpp"

// How the changes of a resize compare with what a pod has.
namespace plumb::sizing {

using Changes = std::vector<kube::ContainerChange>;

/// Whether the kubelet has yet to apply, or cannot apply, the requests in the pod's spec.
bool is_resizing(const kube::Pod& pod);

/// Whether the later version of a pod has other resources in its spec.
bool was_resized_since(const kube::Pod& before, const kube::Pod& pod);

bool awaits_lower_memory_limit(const kube::Pod& pod);

/// Whether writing these resources makes the kubelet restart a container.
bool restarts_a_container(const kube::Pod& pod, std::span<const kube::ContainerChange> changes);
bool restart_is_pending(const kube::Pod& pod);

/// Whether some request is lower than in `other`, or than in the pod's spec.
bool asks_for_less(const Changes& changes, const Changes& other);
bool asks_for_less_than_spec(const kube::Pod& pod, const Changes& changes);

/// Whether some request differs from the one in the spec, or from the applied one.
bool differs_from_spec(const kube::Pod& pod, const Changes& changes);
bool differs_from_applied(const kube::Pod& pod, const Changes& changes);

/// Adding a memory limit lowers it too.
bool lowers_limit_of(const kube::Container& container, const std::optional<kube::Quantity>& limit);

/// Whether the memory limit of a container that keeps running would fall.
bool lowers_memory_limit(const kube::Pod& pod, const kube::ContainerChange& change);
bool lowers_a_memory_limit(const kube::Pod& pod, const Changes& changes);

/// The changes, with each memory limit that they would lower, or that the spec is waiting to lower,
/// set to the applied limit. Those containers keep their memory requests too if `with_requests`, or
/// if the pod's QoS class depends on it.
Changes keeping_memory_limits(const kube::Pod& pod, const Changes& changes,
                              bool with_requests = false);

/// For a pod that is not due, but waits for a lower memory limit: the size in its spec, unless the
/// changes raise its memory. Each move of the target would otherwise cost three resizes.
Changes without_drift(const kube::Pod& pod, Changes changes);

/// The changes, with every increase of CPU that the pod's spec has and the kubelet has not applied.
Changes with_pending_cpu(const kube::Pod& pod, Changes changes);

/// The changes, with the applied CPU wherever they would raise it.
Changes without_more_cpu(const kube::Pod& pod, Changes changes);

}  // namespace plumb::sizing
