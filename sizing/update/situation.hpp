#pragma once

#include <functional>

#include "kube/api/disruption_budget.hpp"
#include "sizing/inventory/node_load.hpp"
#include "sizing/update/ledger.hpp"
#include "sizing/update/plan_clock.hpp"
#include "sizing/update/replacements.hpp"
#include "sizing/update/reverts.hpp"

namespace plumb::sizing {

/// What stops updates from outside the VPA.
struct Clearance {
  std::optional<Hold> all_held;
  std::optional<Hold> evictions_held;

  /// The breaker closes behind the canary that it has let through, which must not stop the canary.
  Clearance with_canary_let_through() const {
    const bool is_breaker =
        evictions_held && std::holds_alternative<holds::EvictionsPaused>(*evictions_held);
    return is_breaker ? Clearance{all_held} : *this;
  }
};

/// All that a plan is made from.
struct Situation {
  const VpaView& view;
  const Ledger& ledger;
  const Replacements& replacements;
  const Reverts& reverts;
  const Clearance& clearance;
  const UpdateRules& rules;
  Time now;
  /// Asked only if some pod is due. Unset, there are no quotas.
  std::function<QuotaAccount()> quotas;
  /// Likewise, for each pod that is due. Unset, no node is known.
  std::function<std::optional<OwnNode>(const kube::Pod&)> own_node_of;
  /// Both are asked only if some pod would be evicted. Unset, no node is known.
  std::function<std::optional<FreeRoom>(const RoomQuery&)> free_room;
  std::function<bool()> has_node_autoscaler;
  /// Both are as in `Inventory`, and are asked only if a Ready pod would be disrupted. Unset, there
  /// are no PodDisruptionBudgets.
  std::function<std::optional<std::vector<kube::DisruptionBudgetPtr>>(const kube::Pod&)>
      budgets_over;
  std::function<std::vector<kube::PodPtr>(const kube::DisruptionBudget&)> pods_under;
  /// By any VPA's updater, although this version of the pod does not show it. Unset, none is.
  std::function<bool(const kube::Pod&)> is_being_disrupted;

  const kube::Vpa& vpa() const { return *view.vpa; }
  kube::UpdateMode mode() const { return vpa().spec.mode(); }

  bool resizes() const { return resizes_pods(mode()); }
  bool evicts() const { return evicts_pods(mode()); }
};

}  // namespace plumb::sizing
