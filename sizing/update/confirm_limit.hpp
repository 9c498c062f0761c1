#pragma once

#include "sizing/update/plan_inputs.hpp"

namespace plumb::sizing {

/// What to do about a pod whose raised limit may not have reached its cgroup; see `follow_pod`.
///
/// It is a resize by one byte or millicore. If a container runs, that makes the kubelet set the
/// pod's cgroup. If none runs, the resize ends their crash back-off, so the next resize may find
/// them running. The action has no changes if a pod is still being killed after all the tries.
std::optional<Action> confirmation_for(const kube::PodPtr& pod, const PlanInputs& inputs,
                                       PlanClock& clock);

}  // namespace plumb::sizing
