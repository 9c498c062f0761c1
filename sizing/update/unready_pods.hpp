#pragma once

#include "sizing/update/plan_inputs.hpp"

namespace plumb::sizing {

/// Whether the pod is not Ready because of the OOM kill or the failed trial that the action would
/// fix.
bool is_down_after_oom(const Action& action);

/// When a pod that is not Ready, and is no OOM victim, may be disrupted. It may be part of a quorum
/// that is about to return, or it may lack resources. So such pods are disrupted after a delay, and
/// one at a time.
class UnreadyPods {
 public:
  explicit UnreadyPods(const PlanInputs& inputs) : in_(inputs) {}

  std::optional<Hold> hold_on(const kube::Pod& pod, PlanClock& clock);
  void charge() { has_passed_one_ = true; }

 private:
  /// When the latest disruption that is not over began.
  Time last_open_disruption();

  const PlanInputs& in_;
  std::optional<Time> last_open_disruption_;
  bool has_passed_one_ = false;
};

}  // namespace plumb::sizing
