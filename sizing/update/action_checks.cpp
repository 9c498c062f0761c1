#include "sizing/update/action_checks.hpp"

#include <algorithm>

#include "kube/api/webhook_configuration.hpp"
#include "sizing/pod/injected.hpp"

namespace plumb::sizing {

ActionChecks::ActionChecks(const PlanInputs& inputs, PlanClock& clock, std::int64_t workload_size)
    : in_(inputs),
      clock_(clock),
      disruptions_(inputs, clock, workload_size),
      previous_size_(previous_size_in(inputs.vpa().status)) {}

std::optional<Hold> ActionChecks::pass(const Action& action) {
  ++passed_[static_cast<std::size_t>(action.method)];
  return std::nullopt;
}

std::optional<Hold> ActionChecks::finish_resize(Action& action) {
  action.method = UpdateMethod::in_place;
  if (auto hold = retry_backoff_of(action)) return hold;
  return pass(action);
}

std::optional<Hold> ActionChecks::resize(Action& action, Budget& budget) {
  action.method = UpdateMethod::in_place;
  action.other_mode_would_help = !in_.evicts();
  if (auto hold = size_is_undone(action)) return hold;
  if (auto hold = retry_backoff_of(action)) return hold;
  if (auto hold = outgrown_node(action)) return hold;
  if (auto excess = quotas().check_resize(*action.pod, action.changes)) return held_by(*excess);
  if (in_.rules.minimum_holds_all_resizes && !in_.rules.resizes_skip_budget && !action.disrupts() &&
      !is_down_after_oom(action)) {
    if (auto hold = budget.below_minimum()) return hold;
  }
  if (auto hold = node_resizes_.hold_on(action)) return hold;
  if (auto hold = spend_on_resize(action, budget)) return hold;
  node_resizes_.charge(action);
  quotas().charge_growth(*action.pod, action.changes);
  return pass(action);
}

std::optional<Hold> ActionChecks::end_boost(Action& action, Budget& budget) {
  if (auto hold = spend_on_resize(action, budget)) return hold;
  return pass(action);
}

/// A resize that restarts nothing disrupts nothing. The tolerance only keeps a size that is too
/// small from reaching all the available pods at once.
std::optional<Hold> ActionChecks::spend_on_resize(Action& action, Budget& budget) {
  const auto& pod = *action.pod;
  if (action.disrupts()) {
    auto hold = disruptions_.hold_on(action, budget);
    if (!hold) disruptions_.charge(action, budget);
    return hold;
  }
  if (in_.rules.resizes_skip_budget) return std::nullopt;
  const bool may_wait = !action.need.is_urgent() && !action.need.misleads_hpa &&
                        !action.need.is_for_surge && budget.is_ready_for_min_ready_seconds(pod);
  auto hold = may_wait ? budget.forbids_losing(pod) : std::nullopt;
  if (!hold) budget.charge(action);
  return hold;
}

std::optional<Hold> ActionChecks::evict(Action& action, Budget& budget) {
  const auto& pod = *action.pod;
  action.method = UpdateMethod::eviction;
  action.need.is_for_surge = false;
  action.other_mode_would_help = !in_.resizes() && in_.view.server.can_resize(pod);
  if (pod.labels.find(kube::skip_webhook_label))
    return holds::WebhookSkipped{true, action.other_mode_would_help};
  if (!pod.node.empty() && !pod.may_be_evicted())
    return holds::NotSafeToEvict{!pod.is_safe_to_evict.has_value(), action.other_mode_would_help};
  if (!action.above_replacement.empty() && !action.need.is_victim())
    return holds::PodUsesMore{pod.meta.key.name, action.above_replacement, keeps_slot(pod),
                              action.other_mode_would_help};
  if (in_.external.evictions_held) return in_.external.evictions_held;
  if (auto violation = drop_injected(pod, action.changes, *in_.view.limits))
    return holds::SizeWouldBeRefused{*violation};
  if (auto hold = outgrown_node(action)) return hold;
  // A temporary hold must not hide one that a person has to fix.
  auto disruption_hold = disruptions_.hold_on(action, budget);
  if (disruption_hold && !passes_by_itself(*disruption_hold)) return disruption_hold;
  if (auto hold = backing_off(action)) return hold;
  if (auto hold = size_is_undone(action)) return hold;
  if (!std::exchange(has_charged_earlier_, true)) charge_earlier_replacements(action);
  if (auto excess = quotas().check_replacement(pod, action.changes)) return held_by(*excess);
  if (auto hold = retry_backoff_of(action)) return hold;
  if (disruption_hold) return disruption_hold;
  disruptions_.charge(action, budget);
  quotas().charge_new(pod, action.changes);
  return pass(action);
}

std::optional<Hold> ActionChecks::outgrown_node(const Action& action) {
  if (!in_.cluster.own_node_of) return std::nullopt;
  const auto shortage =
      find_shortage(*action.pod, action.changes, in_.cluster.own_node_of(*action.pod));
  if (!shortage) return std::nullopt;
  // No new view is sent when another DaemonSet frees room.
  clock_.revisit_in(1min);
  return holds::NodeTooSmall{*shortage};
}

std::optional<Hold> ActionChecks::retry_backoff_of(const Action& action) {
  const auto& pod = *action.pod;
  const auto& entry = in_.tracker.entry(pod);
  const bool spares_limit =
      (lowers_a_memory_limit(pod, entry.refused) || entry.met_memory_in_use()) &&
      !lowers_a_memory_limit(pod, action.changes);
  const bool is_the_same_try = entry.method == action.method &&
                               (action.method == UpdateMethod::eviction ||
                                (!asks_for_less(action.changes, entry.refused) && !spares_limit));
  if (is_the_same_try && !clock_.has_come(entry.backoff.until)) return entry.backoff.cause;
  // After a failure, only one pod of the workload is retried. An urgent one never waits for it.
  const auto& shared = in_.tracker.backoff(action.method);
  if (shared.failures == 0 || action.need.is_urgent()) return std::nullopt;
  if (!clock_.has_come(shared.until) || passed(action.method) > 0) return shared.cause;
  return std::nullopt;
}

/// After a replacement that lacked the new size or found no node, evictions pause. Then one pod
/// goes first, and the others wait for its replacement.
std::optional<Hold> ActionChecks::backing_off(const Action& action) {
  const auto& replacements = in_.replacements;
  const bool is_repeat = in_.tracker.entry(*action.pod).in_doubt_since.has_value();
  const auto trial_is_under_way = [&](bool is_awaited) {
    return !is_repeat && (is_awaited || passed(UpdateMethod::eviction) > 0);
  };
  if (!clock_.has_come(replacements.paused_until()) ||
      (replacements.has_failed() && trial_is_under_way(replacements.is_expecting()))) {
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
  const auto& backoff = in_.reverts.backoff();
  if (!backoff.has_failed() || action.pod->node.empty()) return std::nullopt;
  if (!clock_.has_come(backoff.paused_until())) return holds::SizeUndone{backoff.paused_until()};
  const auto& trial = in_.reverts.trial();
  const bool may_try = trial ? trial->pod == action.pod->meta.uid
                             : passed(UpdateMethod::in_place) + passed(UpdateMethod::eviction) == 0;
  return may_try ? std::nullopt : std::optional<Hold>{holds::SizeUndone{}};
}

/// A quota's status does not count replacements that are yet to be created, and may miss new pods.
void ActionChecks::charge_earlier_replacements(const Action& like) {
  constexpr Duration quota_may_lag = 3s;
  std::int64_t uncounted = 0;
  for (const auto& group : in_.view.groups) {
    if (!in_.view.controls(group)) continue;
    auto missing = group.wanted_pods.value_or(std::ssize(group.pods));
    for (const auto& pod : group.pods) {
      if (!pod->is_live() || in_.tracker.is_being_evicted(*pod)) continue;
      --missing;
      if (in_.now - pod->meta.created < quota_may_lag) ++uncounted;
    }
    uncounted += std::max<std::int64_t>(missing, 0);
  }
  quotas().charge_new(*like.pod, like.changes, uncounted);
}

QuotaAccount& ActionChecks::quotas() {
  if (!quotas_) quotas_ = in_.cluster.quotas ? in_.cluster.quotas() : QuotaAccount{};
  return *quotas_;
}

/// No new view is sent when a quota changes.
Hold ActionChecks::held_by(const QuotaExcess& excess) {
  clock_.revisit_in(5s);
  return holds::QuotaExceeded{excess};
}

}  // namespace plumb::sizing
