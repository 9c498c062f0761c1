#pragma once

#include "kube/api/pod.hpp"

// If a kubelet applies a resize while none of the resized containers is running, it reports the new
// size but leaves the pod's own cgroup at the old limit (kubernetes#138760). It updates that cgroup
// only when it resizes a running container. No single version of a pod shows which happened.
namespace plumb::sizing {

/// For this long after a resize, kills under an unconfirmed limit count at the earlier size. Later
/// ones count at the new size, since a kubelet without the fault gives no confirmation either.
inline constexpr Duration unconfirmed_limit_is_doubted_for = 2min;

/// Compares two versions of a pod, and adds to the new one: the container's size at each OOM kill,
/// a kill that the status no longer has, and whether raised limits are confirmed. `before` is null
/// for a pod that is seen for the first time.
kube::Pod follow_pod(const kube::Pod* before, kube::Pod pod);

}  // namespace plumb::sizing
