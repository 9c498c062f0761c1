#pragma once

#include "sizing/update/plan.hpp"
#include "sizing/update/pod_sizer.hpp"

namespace plumb::sizing {

/// Finds out what each pod needs. Whether it may have that now is for `plan_updates` to decide.
class PodAssessor {
 public:
  PodAssessor(const PlanInputs& inputs, PlanClock& clock, Plan& plan)
      : in_(inputs), clock_(clock), plan_(plan), sizer_(in_.view, in_.now, in_.recent_use) {}

  /// Returns the action that the pod needs, or else adds the pod to the plan as held or left alone.
  /// It also adds a hold for an OOM kill or a scheduling failure that no action can fix.
  std::optional<Action> assess(const kube::PodPtr& pod, const PodGroup& group);

  /// How many more pods may be given the size of the open trial. A boosted pod may be about to get
  /// it.
  std::int64_t free_trial_places(bool counts_boosted = true) const;

  /// For a pod that awaits the trial: the action that gives it the trial's size, or why there can
  /// be none. A `Leave` means that the pod is not fit to try it.
  Verdict for_trial(const kube::PodPtr& pod);

 private:
  Verdict for_controlled(const kube::PodPtr& pod);
  Verdict for_boosted(const kube::PodPtr& pod);
  Verdict for_running(const kube::PodPtr& pod);
  Verdict for_size(const kube::PodPtr& pod, const PodSize& size, const FloorChoice& choice = {});
  std::optional<Verdict> for_stale_heap(const kube::PodPtr& pod);
  Verdict why_not_now(const kube::Pod& pod, const PodSize& size, const Need& need);
  Verdict due_action(const kube::PodPtr& pod, const PodSize& size, const Need& need,
                     const FloorChoice& choice, bool is_a_return);
  PodSize size_of(const kube::Pod& pod, const FloorChoice& choice = {}) const;
  bool may_skip_waiting(const kube::Pod& pod);
  bool joins_trial_after_boost(const kube::Pod& pod);
  void hold_if_oom_unfixable(const kube::PodPtr& pod, const PodSize& size);
  void hold_if_unschedulable(const kube::PodPtr& pod);
  std::optional<Action> leave(const kube::PodPtr& pod, Leave why);

  const PlanInputs& in_;
  PlanClock& clock_;
  Plan& plan_;
  const kube::Vpa& vpa_ = in_.vpa();
  PodSizer sizer_;
  /// For pods whose boost ends. Unset until it is needed.
  std::optional<std::int64_t> places_after_boost_;
  std::optional<bool> has_free_place_;
};

}  // namespace plumb::sizing
