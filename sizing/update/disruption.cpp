#include "sizing/update/disruption.hpp"

#include <algorithm>

namespace plumb::sizing {
namespace {

/// Such a pod serves no traffic, and the workload may be waiting for it.
bool serves_no_traffic(const Action& action) {
  return action.pod->node.empty() || is_down_after_oom(action);
}

}  // namespace

std::optional<Hold> Disruptions::hold_on(Action& action, const Budget& budget) {
  if (auto hold = below_minimum(action, budget)) return hold;
  if (action.method == UpdateMethod::eviction) {
    if (auto hold = not_recreated(action, budget)) return hold;
    if (auto hold = room_.hold_on(action, budget)) return hold;
  }
  if (auto hold = owner_of(budget).order.hold_on(action, clock_)) return hold;
  return serves_no_traffic(action) ? std::nullopt : too_few_available(action, budget);
}

void Disruptions::charge(const Action& action, Budget& budget) {
  if (action.method == UpdateMethod::eviction) room_.charge(action, budget.group());
  owner_of(budget).order.charge(action);
  unready_.charge();
  pdbs_.charge(action);
  budget.charge(action);
}

Disruptions::Owner& Disruptions::owner_of(const Budget& budget) {
  const auto known = owners_.find(budget.owner());
  if (known != owners_.end()) return known->second;
  return owners_
      .emplace(budget.owner(), Owner{{in_.view, budget.group()}, {budget, in_.tracker, clock_}})
      .first->second;
}

/// A StatefulSet or a rollout waits for its first pod, so an OOM-killed pod that is down may be the
/// reason why its group is small.
std::optional<Hold> Disruptions::below_minimum(const Action& action, const Budget& budget) const {
  if (action.pod->node.empty()) return std::nullopt;
  // The webhook gives the trial size to a single replica too.
  if (action.need.ends_failed_trial && !action.pod->ready_since) return std::nullopt;
  const bool is_or_replaces_resize = action.method == UpdateMethod::in_place ||
                                     (in_.resizes() && !in_.rules.minimum_holds_all_resizes);
  if (is_down_after_oom(action) && (is_or_replaces_resize || workload_size_ >= budget.minimum()))
    return std::nullopt;
  // A first pod that is too small to become Ready keeps its StatefulSet small in the same way.
  if (!action.pod->ready_since && budget.size() >= budget.minimum()) return std::nullopt;
  return budget.below_minimum();
}

std::optional<Hold> Disruptions::not_recreated(const Action& eviction, const Budget& budget) {
  const auto& pod = *eviction.pod;
  const auto& group = budget.group();
  const auto& policy = group.pod_policy();
  if (auto hold = budget.unreplaceable()) return hold;
  if (policy.ordinals) {
    const auto place = ordinal_of(pod) - policy.ordinals->first;
    if (place < 0 || place >= group.wanted_pods) return holds::OwnerNotReplacing{group.owner};
  }
  if (auto hold = budget.would_fail_job(eviction)) return hold;
  if (policy.is_unobserved) return holds::RolloutInProgress{budget.workload()};
  if (owner_of(budget).revisions.would_keep(pod)) return std::nullopt;
  // A rolling update begins by deleting a pod.
  const bool is_rolling =
      rollout_of(budget) ||
      std::ranges::any_of(group.pods, [](const auto& one) { return one->meta.deleting; });
  if (is_rolling && !serves_no_traffic(eviction))
    return holds::RolloutInProgress{budget.workload()};
  return holds::RevisionDiffers{group.owner, pod.meta.key.name, eviction.other_mode_would_help};
}

std::optional<Hold> Disruptions::rollout_of(const Budget& budget) {
  constexpr Duration rollout_may_pause_for = 10min;
  const auto& progress = owner_of(budget).revisions.last_progress();
  if (!progress || clock_.has_come(*progress + rollout_may_pause_for)) return std::nullopt;
  return holds::RolloutInProgress{budget.workload()};
}

std::optional<Hold> Disruptions::too_few_available(Action& action, const Budget& budget) {
  const auto& pod = *action.pod;
  // This comes first because it names the pod that a stuck rollout waits for.
  if (auto hold = pod.ready_since ? budget.forbids_losing(pod) : std::nullopt) return hold;
  if (auto hold = rollout_of(budget)) return hold;
  return pod.ready_since ? pdbs_.hold_on(action, clock_) : unready_.hold_on(pod, clock_);
}

}  // namespace plumb::sizing
