#include "sizing/update/ordered_ready.hpp"

#include <map>

#include "sizing/update/revisions.hpp"

namespace plumb::sizing {

OrderedReady::OrderedReady(const Budget& budget, const ActionTracker& tracker, PlanClock& clock)
    : owner_(budget.owner()) {
  const auto& group = budget.group();
  const auto& ordinals = group.pod_policy().ordinals;
  applies_ = ordinals && ordinals->is_ordered_ready;
  if (!applies_) return;
  std::map<std::int64_t, const kube::Pod*> pods;
  for (const auto& pod : group.pods) pods[ordinal_of(*pod)] = pod.get();
  // Each search ends at a missing pod, so neither takes longer for a huge `replicas`.
  const auto end = ordinals->first + group.wanted_pods.value_or(0);
  for (auto ordinal = ordinals->first; ordinal < end && !first_unavailable_; ++ordinal) {
    const auto* const pod = pods.contains(ordinal) ? pods.at(ordinal) : nullptr;
    if (!pod || !budget.is_available(*pod)) first_unavailable_ = {ordinal, pod};
  }
  for (const auto& [ordinal, pod] : pods) {
    const bool is_leaving = pod->meta.deleting ? !clock.has_come(pod->down_since + recovery_takes)
                                               : tracker.is_being_evicted(*pod);
    if (is_leaving && ordinal < end) last_absent_ = {ordinal, pod};
  }
  // A pod that stays missing may be waiting for the room that smaller pods would leave.
  auto missing = end - 1;
  while (missing >= ordinals->first && pods.contains(missing)) --missing;
  const bool is_later = missing >= (last_absent_ ? last_absent_->ordinal : ordinals->first);
  if (is_later && !clock.has_come(tracker.last_eviction() + recovery_takes))
    last_absent_ = {missing};
}

std::optional<Hold> OrderedReady::hold_on(const Action& action, PlanClock& clock) const {
  const auto& pod = *action.pod;
  const auto ordinal = ordinal_of(pod);
  const bool is_eviction = action.method == UpdateMethod::eviction;
  const auto held_by = [&](const Gap& gap) {
    return holds::StatefulSetOrder{owner_, if_stuck(gap.pod, clock),
                                   is_eviction && action.other_mode_would_help};
  };
  if (is_eviction && first_unavailable_ && first_unavailable_->ordinal < ordinal) {
    return held_by(*first_unavailable_);
  }
  // The absent pod may be waiting for this one, if this one is failing.
  if (last_absent_ && last_absent_->ordinal > ordinal && pod.ready_since &&
      !action.need.is_victim())
    return held_by(*last_absent_);
  return std::nullopt;
}

void OrderedReady::charge(const Action& action) {
  if (!applies_) return;
  const Gap gap{ordinal_of(*action.pod)};
  if (!first_unavailable_ || gap.ordinal < first_unavailable_->ordinal) first_unavailable_ = gap;
  if (action.method == UpdateMethod::eviction &&
      (!last_absent_ || gap.ordinal > last_absent_->ordinal))
    last_absent_ = gap;
}

}  // namespace plumb::sizing
