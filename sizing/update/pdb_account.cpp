#include "sizing/update/pdb_account.hpp"

#include <algorithm>

namespace plumb::sizing {
namespace {

bool is_about_to_restart(const kube::Pod& pod) {
  return pod.resize != kube::ResizeState::infeasible && restart_is_pending(pod);
}

/// A stuck resize must not block the other pods for ever.
Time restart_is_awaited_until(const kube::Pod& pod, const UpdateRules& rules) {
  if (pod.resize == kube::ResizeState::none) return Time::max();
  return pod.resize_since + (pod.resize == kube::ResizeState::deferred ? rules.deferred_timeout
                                                                       : rules.in_progress_timeout);
}

}  // namespace

bool PdbAccount::is_healthy(const kube::Pod& pod) const {
  const auto& entry = in_.tracker.entry(pod);
  return pod.is_live() && pod.ready_since && !is_about_to_restart(pod) &&
         !(entry.acted_on && entry.disrupts) &&
         !(in_.is_being_disrupted && in_.is_being_disrupted(pod));
}

PdbAccount::Balance& PdbAccount::balance_of(const kube::DisruptionBudget& budget) {
  const auto [entry, is_new] = balances_.try_emplace(budget.meta.key.name);
  auto& balance = entry->second;
  if (!is_new) return balance;
  balance.allowed = budget.disruptions_allowed;
  for (const auto& pod : in_.cluster.pods_under(budget)) {
    if (is_healthy(*pod) && std::ranges::count(budget.disrupted_pods, pod->meta.key.name) == 0)
      balance.healthy.insert(pod->meta.uid);
  }
  return balance;
}

std::optional<Hold> PdbAccount::hold_on(Action& action, PlanClock& clock) {
  if (!in_.cluster.budgets_over) return std::nullopt;
  const auto budgets = in_.cluster.budgets_over(*action.pod);
  if (!budgets) return hold_without_budgets(action, clock);
  if (budgets->empty()) return std::nullopt;
  const bool is_eviction = action.method == UpdateMethod::eviction;
  const auto held_by = [&](const Name& budget) {
    // No new view is sent when a budget changes, or another workload that it selects.
    clock.revisit_in(2s);
    return holds::DisruptionBudget{
        .budget = budget,
        .other_mode_would_help = is_eviction && action.other_mode_would_help,
        .is_about_restart = !is_eviction};
  };
  if (budgets->size() > 1) return is_eviction ? std::nullopt : std::optional<Hold>{held_by({})};

  const auto& budget = *budgets->front();
  const auto& [healthy, allowed] = balance_of(budget);
  const std::int64_t lost = healthy.contains(action.pod->meta.uid) ? 1 : 0;
  const bool leaves_enough = std::ssize(healthy) - lost >= budget.desired_healthy;
  // The API server refuses an eviction that the status forbids.
  const bool may_go = is_eviction ? leaves_enough || budget.disruptions_allowed == 0
                                  : leaves_enough && allowed >= lost;
  return may_go ? std::nullopt : std::optional<Hold>{held_by(budget.meta.key.name)};
}

/// A dry-run eviction checks the budget but does not use it up. So only one restart runs at a time,
/// and other disruptions wait until the budget's status has had time to show it.
std::optional<Hold> PdbAccount::hold_without_budgets(Action& action, PlanClock& clock) {
  constexpr Duration status_may_lag = 3s;
  if (!restart_unseen_until_) {
    Time until = in_.tracker.last_restart() + status_may_lag;
    in_.view.for_each_pod([&](const kube::Pod& pod) {
      if (!pod.is_live() || !pod.ready_since) return;
      if (in_.tracker.entry(pod).has_sent_restart()) until = Time::max();
      if (!is_about_to_restart(pod)) return;
      until = std::max(until, restart_is_awaited_until(pod, in_.rules));
      if (pod.resize == kube::ResizeState::deferred) deferring_node_ = pod.node;
    });
    restart_unseen_until_ = until;
  }
  const bool is_eviction = action.method == UpdateMethod::eviction;
  action.asks_budget_first = !is_eviction;
  if (!is_healthy(*action.pod)) return std::nullopt;
  const bool is_alone = !has_passed_restart_ && (is_eviction || !has_passed_eviction_) &&
                        restart_unseen_until_ != Time::max() &&
                        clock.has_come(restart_unseen_until_);
  return is_alone ? std::nullopt : std::optional<Hold>{holds::ResizePending{deferring_node_}};
}

void PdbAccount::charge(const Action& action) {
  if (!action.pod->ready_since) return;
  (action.method == UpdateMethod::eviction ? has_passed_eviction_ : has_passed_restart_) = true;
  for (auto& [name, balance] : balances_)
    balance.allowed -= static_cast<std::int64_t>(balance.healthy.erase(action.pod->meta.uid));
}

}  // namespace plumb::sizing
