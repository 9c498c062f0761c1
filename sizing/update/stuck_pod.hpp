#pragma once

#include "kube/api/pod.hpp"
#include "sizing/update/plan_clock.hpp"

namespace plumb::sizing {

/// A pod that is unscheduled for less than this may just be waiting for the scheduler.
inline constexpr Duration scheduling_takes = 10s;

/// How long other pods wait for a failing pod. The wait ends because they may cause its failure.
inline constexpr Duration recovery_takes = 10min;

/// A pod that has been unavailable for longer than an update takes. Only such a pod is named in a
/// status, which would otherwise change with each pod of a rollout.
struct StuckPod {
  /// Empty if there is none.
  Name pod;
  enum class State : std::uint8_t { terminating, unscheduled, not_ready, resizing } state{};
};

/// From when a pod that is unavailable counts as stuck.
Time stuck_from(const kube::Pod& pod);

/// Empty if the pod is null, or is not stuck yet.
StuckPod if_stuck(const kube::Pod* pod, PlanClock& clock);

}  // namespace plumb::sizing
