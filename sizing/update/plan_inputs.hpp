#pragma once

#include <functional>

#include "kube/api/disruption_budget.hpp"
#include "sizing/decrease/recent_use.hpp"
#include "sizing/inventory/node_load.hpp"
#include "sizing/update/action_tracker.hpp"
#include "sizing/update/node_resizes.hpp"
#include "sizing/update/plan_clock.hpp"
#include "sizing/update/replacements.hpp"
#include "sizing/update/reverts.hpp"

namespace plumb::sizing {

/// Holds that come from outside the VPA, such as a webhook that is down.
struct ExternalHolds {
  std::optional<Hold> all_held;
  std::optional<Hold> evictions_held;

  /// The circuit breaker pauses evictions once it admits a canary. That must not hold the canary.
  ExternalHolds with_canary_let_through() const {
    const bool is_breaker =
        evictions_held && std::holds_alternative<holds::EvictionsPaused>(*evictions_held);
    return is_breaker ? ExternalHolds{all_held} : *this;
  }
};

/// What a plan looks up outside its view, and only when a pod is due. They are as in `Inventory`.
/// An unset function means that there are no such objects.
struct ClusterLookups {
  std::function<QuotaAccount()> quotas;
  std::function<std::optional<OwnNode>(const kube::Pod&)> own_node_of;
  std::function<std::optional<FreeRoom>(const RoomQuery&)> free_room;
  std::function<bool()> has_node_autoscaler;
  std::function<std::optional<std::vector<kube::DisruptionBudgetPtr>>(const kube::Pod&)>
      budgets_over;
  std::function<std::vector<kube::PodPtr>(const kube::DisruptionBudget&)> pods_under;
};

struct PlanInputs {
  const VpaView& view;
  const ActionTracker& tracker;
  const Replacements& replacements;
  const Reverts& reverts;
  const ExternalHolds& external;
  const UpdateRules& rules;
  Time now;
  ClusterLookups cluster;
  /// Whether any VPA's updater has just disrupted the pod, which the cache does not show yet.
  std::function<bool(const kube::Pod&)> is_being_disrupted;
  /// If null, each pod is assumed to use no more than the checkpoint says.
  const RecentUse* recent_use = nullptr;
  NodeResizes::Lookup resizes_on;

  const kube::Vpa& vpa() const { return *view.vpa; }
  kube::UpdateMode mode() const { return vpa().spec.mode(); }

  bool resizes() const { return resizes_pods(mode()); }
  bool evicts() const { return evicts_pods(mode()); }
};

}  // namespace plumb::sizing
