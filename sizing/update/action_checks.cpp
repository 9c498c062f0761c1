#include "sizing/update/action_checks.hpp"

#include <algorithm>

#include "sizing/pod/boost.hpp"
#include "sizing/pod/injected.hpp"

namespace plumb::sizing {

ActionChecks::ActionChecks(const Situation& situation, PlanClock& clock, std::int64_t workload_size)
    : at_(situation),
      clock_(clock),
      workload_size_(workload_size),
      previous_size_(previous_size_in(situation.vpa().status)) {}

std::optional<Hold> ActionChecks::pass(const Action& action) {
  ++passed_[static_cast<std::size_t>(action.means)];
  return std::nullopt;
}

std::optional<Hold> ActionChecks::finish_resize(Action& action) {
  action.means = Means::in_place;
  if (auto hold = setback_of(action)) return hold;
  return pass(action);
}

std::optional<Hold> ActionChecks::resize(Action& action, Budget& budget) {
  action.means = Means::in_place;
  action.other_mode_would_help = !at_.evicts();
  if (auto hold = size_is_undone(action)) return hold;
  if (auto hold = setback_of(action)) return hold;
  if (auto hold = outgrown_node(action)) return hold;
  if (auto excess = quotas().check_resize(*action.pod, action.changes)) return held_by(*excess);
  if (!at_.rules.resizes_skip_budget || restarts_a_container(*action.pod, action.changes)) {
    if (auto hold = below_minimum(action, budget)) return hold;
    if (auto hold = budget.spend_on(*action.pod)) return hold;
  }
  quotas().charge_growth(*action.pod, action.changes);
  return pass(action);
}

std::optional<Hold> ActionChecks::evict(Action& action, Budget& budget) {
  const auto& pod = *action.pod;
  action.means = Means::eviction;
  action.other_mode_would_help = !at_.resizes() && at_.view.server.can_resize(pod);
  if (at_.clearance.evictions_held) return at_.clearance.evictions_held;
  if (auto hold = below_minimum(action, budget); hold && !pod.node.empty()) return hold;
  if (auto violation = drop_injected(pod, action.changes, *at_.view.limits))
    return holds::SizeWouldBeRefused{*violation};
  if (auto hold = outgrown_node(action)) return hold;
  if (auto hold = lack_of_room(action, budget)) return hold;
  if (auto hold = backing_off(action)) return hold;
  if (auto hold = size_is_undone(action)) return hold;
  if (!std::exchange(has_charged_earlier_, true)) charge_earlier_replacements(action);
  if (auto excess = quotas().check_replacement(pod, action.changes)) return held_by(*excess);
  if (auto hold = setback_of(action)) return hold;
  if (auto hold = budget.spend_on_eviction(action)) return hold;
  quotas().charge_new(pod, action.changes);
  if (auto* const room = pod.node.empty() ? nullptr : room_for(action, budget.group()))
    room->charge(&pod, size_of_replacement(action));
  return pass(action);
}

std::optional<Hold> ActionChecks::outgrown_node(const Action& action) {
  if (!at_.own_node_of) return std::nullopt;
  const auto shortage = find_shortage(*action.pod, action.changes, at_.own_node_of(*action.pod));
  if (!shortage) return std::nullopt;
  // No view announces that another DaemonSet has made room.
  clock_.revisit_in(1min);
  return holds::NodeTooSmall{*shortage};
}

/// A StatefulSet or a rollout waits for its first pod, so a victim that is down may be the very
/// reason why its group is small.
std::optional<Hold> ActionChecks::below_minimum(const Action& action, const Budget& budget) const {
  const bool is_down = action.need.after_oom && !action.pod->ready_since;
  return is_down && workload_size_ >= budget.minimum() ? std::nullopt : budget.below_minimum();
}

std::optional<Hold> ActionChecks::setback_of(const Action& action) {
  const auto& pod = *action.pod;
  const auto& entry = at_.ledger.entry(pod);
  const bool spares_limit =
      (lowers_a_memory_limit(pod, entry.refused) || entry.met_memory_in_use()) &&
      !lowers_a_memory_limit(pod, action.changes);
  const bool is_the_same_try = entry.means == action.means &&
                               (action.means == Means::eviction ||
                                (!asks_for_less(action.changes, entry.refused) && !spares_limit));
  if (is_the_same_try && !clock_.has_come(entry.setback.until)) return entry.setback.cause;
  // After a failure one pod tries for all. An OOM victim does not wait for the others' luck.
  const auto& shared = at_.ledger.setback(action.means);
  if (shared.failures == 0 || action.need.after_oom) return std::nullopt;
  if (!clock_.has_come(shared.until) || passed(action.means) > 0) return shared.cause;
  return std::nullopt;
}

/// After a replacement that lacked the new size or found no node, evictions pause. Then one pod
/// goes first, and the others wait for its replacement.
std::optional<Hold> ActionChecks::backing_off(const Action& action) {
  const auto& replacements = at_.replacements;
  const bool is_repeat = at_.ledger.entry(*action.pod).in_doubt_since.has_value();
  const auto trial_is_under_way = [&](bool is_awaited) {
    return !is_repeat && (is_awaited || passed(Means::eviction) > 0);
  };
  if (!clock_.has_come(replacements.paused_until()) ||
      (replacements.is_on_trial() && trial_is_under_way(replacements.is_expecting()))) {
    return holds::ReplacementUnchanged{replacements.paused_until()};
  }
  if (!previous_size_ || previous_size_->size.failures == 0 || action.pod->node.empty())
    return std::nullopt;
  if (!previous_size_->is_in_use) {
    if (!trial_is_under_way(replacements.awaits_a_node())) return std::nullopt;
    return holds::ReplacementUnschedulable{};
  }
  const auto until = previous_size_->since + pause_after(previous_size_->size.failures);
  clock_.has_come(until);
  return holds::ReplacementUnschedulable{until};
}

std::optional<Hold> ActionChecks::size_is_undone(const Action& action) {
  const auto& backoff = at_.reverts.backoff();
  if (!backoff.has_failed() || action.pod->node.empty()) return std::nullopt;
  if (!clock_.has_come(backoff.paused_until())) return holds::SizeUndone{backoff.paused_until()};
  const auto& trial = at_.reverts.trial();
  const bool may_try = trial ? trial->pod == action.pod->meta.uid
                             : passed(Means::in_place) + passed(Means::eviction) == 0;
  return may_try ? std::nullopt : std::optional<Hold>{holds::SizeUndone{}};
}

std::optional<Hold> ActionChecks::lack_of_room(const Action& action, const Budget& budget) {
  const auto& pod = *action.pod;
  if (pod.node.empty() || !at_.free_room) return std::nullopt;
  // A new node is of no use to a DaemonSet. Nor is the last available pod staked on one again.
  const bool has_failed = previous_size_ && previous_size_->size.failures > 0;
  const bool could_use_new_node = pod.pinned_to.empty() && (!has_failed || budget.available() > 1);
  const auto on_demand = at_.rules.nodes_on_demand;
  if (could_use_new_node && (on_demand == NodesOnDemand::yes ||
                             (on_demand == NodesOnDemand::detect && at_.has_node_autoscaler()))) {
    return std::nullopt;
  }
  const auto size = size_of_replacement(action);
  const auto* const room = room_for(action, budget.group());
  if (!room || room->has_room(&pod, size)) return std::nullopt;
  // No view announces that a node has room.
  clock_.revisit_in(15s);
  return holds::NoNodeHasRoom{size, pod.pinned_to, could_use_new_node};
}

/// The pods that are on their way take their room first.
RoomAccount* ActionChecks::room_for(const Action& action, const PodGroup& group) {
  if (!at_.free_room) return nullptr;
  const auto [entry, is_new] = rooms_.try_emplace(group.owner);
  auto& room = entry->second;
  if (!is_new) return room ? &*room : nullptr;
  const auto size = size_of_replacement(action);
  auto free = at_.free_room({*action.pod, size, group.pods});
  if (!free) return nullptr;
  room.emplace(std::move(*free));
  auto missing = group.wanted_pods.value_or(0);
  for (const auto& pod : group.pods) {
    if (!pod->is_live()) continue;
    --missing;
    if (is_leaving(*pod) && pod != action.pod) room->charge(pod.get(), size);
    if (pod->node.empty() && pod->pinned_to.empty()) room->charge(nullptr, requests_of(*pod));
  }
  for (; action.pod->pinned_to.empty() && missing > 0 && room->has_room(nullptr, size); --missing)
    room->charge(nullptr, size);
  return &*room;
}

PerResource<Amount> ActionChecks::size_of_replacement(const Action& action) const {
  const auto& pod = *action.pod;
  kube::PodPatch patch{action.changes};
  if (at_.rules.gates.cpu_startup_boost && at_.view.server.can_resize(pod) && !is_boosted(pod)) {
    patch = add_boosts(patch, pod, at_.vpa().spec, *at_.view.limits, at_.rules.max_cpu_boost)
                .value_or(patch);
  }
  return requests_of(pod, patch.changes);
}

bool ActionChecks::is_leaving(const kube::Pod& pod) const {
  const auto& entry = at_.ledger.entry(pod);
  return (entry.acted_on || entry.awaits_reply) && entry.means == Means::eviction;
}

/// A quota does not show the pods that are still to come, nor surely the newest pods.
void ActionChecks::charge_earlier_replacements(const Action& like) {
  constexpr Duration quota_may_lag = 3s;
  std::int64_t uncounted = 0;
  for (const auto& group : at_.view.groups) {
    if (!at_.view.controls(group)) continue;
    auto missing = group.wanted_pods.value_or(std::ssize(group.pods));
    for (const auto& pod : group.pods) {
      if (!pod->is_live() || is_leaving(*pod)) continue;
      --missing;
      if (at_.now - pod->meta.created < quota_may_lag) ++uncounted;
    }
    uncounted += std::max<std::int64_t>(missing, 0);
  }
  quotas().charge_new(*like.pod, like.changes, uncounted);
}

QuotaAccount& ActionChecks::quotas() {
  if (!quotas_) quotas_ = at_.quotas ? at_.quotas() : QuotaAccount{};
  return *quotas_;
}

/// No view announces a change of quota.
Hold ActionChecks::held_by(const QuotaExcess& excess) {
  clock_.revisit_in(5s);
  return holds::QuotaExceeded{excess};
}

}  // namespace plumb::sizing
