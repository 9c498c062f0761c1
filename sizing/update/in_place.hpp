#pragma once

#include "sizing/update/action_checks.hpp"

namespace plumb::sizing {

/// Chooses between a resize, an eviction and waiting, based on how the kubelet and the API server
/// answered earlier resizes.
///
/// Each decision sets the action's method and changes, and returns no hold if it may be taken.
class InPlace {
 public:
  InPlace(const PlanInputs& inputs, PlanClock& clock, ActionChecks& checks)
      : in_(inputs), clock_(clock), checks_(checks) {}

  /// For a scheduled pod, in an in-place mode.
  std::optional<Hold> decide(Action& action, Budget& budget);

  /// For an action from `confirmation_for`.
  std::optional<Hold> decide_confirmation(Action& action, Budget& budget);

  /// Whether the pod's resize is infeasible or has timed out.
  bool is_stuck(const kube::Pod& pod);

  Hold resize_pending(const kube::Pod& pod, bool is_oom_victim = false);

 private:
  kube::ResizeState answer_to(const kube::Pod& pod);
  std::optional<Hold> decide_while_resizing(Action& action, Budget& budget);
  std::optional<Hold> decide_while_limit_waits(Action& action, Budget& budget);
  std::optional<Hold> decide_after_refusal(Action& action, Budget& budget);
  std::optional<Hold> foresee_refusal(const Action& action) const;
  std::optional<Hold> evict_instead(Action& action, Budget& budget, const Hold& why);
  Changes without_lower_limits(const Action& action) const;
  std::optional<Hold> resize_in_part(Action& action, Changes part, Budget& budget);

  const PlanInputs& in_;
  PlanClock& clock_;
  ActionChecks& checks_;
};

}  // namespace plumb::sizing
