#pragma once

#include "kube/api/pod.hpp"

// A kubelet that takes a resize while none of the resized containers runs shows the new size in the
// pod's status, but leaves the pod's own cgroup at the old limit (kubernetes#138760). Only a resize
// that meets a running container sets that cgroup. No single version of a pod shows which happened.
namespace plumb::sizing {

/// For this long after a resize, kills under an unconfirmed limit count at the earlier size. Later
/// ones count at the new size, since a kubelet without the fault gives no confirmation either.
inline constexpr Duration unconfirmed_limit_is_doubted_for = 2min;

/// Adds what the earlier version tells to the new one: the size that each OOM kill met, a kill that
/// the status has dropped, and whether raised limits are confirmed. `before` is null for a pod that
/// is seen for the first time.
kube::Pod follow_pod(const kube::Pod* before, kube::Pod pod);

}  // namespace plumb::sizing
