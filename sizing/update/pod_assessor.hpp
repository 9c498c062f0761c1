#pragma once

#include "sizing/pod/previous_size.hpp"
#include "sizing/update/plan.hpp"

namespace plumb::sizing {

/// Finds out what each pod needs. Whether it may have that now is for `plan_updates` to decide.
class PodAssessor {
 public:
  PodAssessor(const PlanInputs& inputs, PlanClock& clock, Plan& plan)
      : in_(inputs), clock_(clock), plan_(plan), capped_(under_previous_size(in_.vpa())) {}

  /// Returns the action that the pod needs, or else adds the pod to the plan as held or left alone.
  /// It also adds a hold for an OOM kill or a scheduling failure that no action can fix.
  std::optional<Action> assess(const kube::PodPtr& pod, const PodGroup& group);

 private:
  Verdict for_controlled(const kube::PodPtr& pod);
  Verdict for_boosted(const kube::PodPtr& pod);
  Verdict for_size(const kube::PodPtr& pod, const PodSize& size);
  PodSize size_of(const kube::Pod& pod) const;
  void hold_if_oom_unfixable(const kube::PodPtr& pod, const PodSize& size);
  void hold_if_unschedulable(const kube::PodPtr& pod);
  std::optional<Action> leave(const kube::PodPtr& pod, Leave why);

  const PlanInputs& in_;
  PlanClock& clock_;
  Plan& plan_;
  const kube::Vpa& vpa_ = in_.vpa();
  /// Set while new pods get the previous size.
  std::optional<kube::Vpa> capped_;
};

}  // namespace plumb::sizing
