#pragma once

#include <map>
#include <unordered_set>

#include "sizing/update/plan_inputs.hpp"

namespace plumb::sizing {

/// What PodDisruptionBudgets allow, less what one plan has taken.
///
/// The API server checks them only for evictions, and counts a pod as healthy until its restart has
/// made it unready. So this class checks restarts, and the evictions that follow a restart.
class PdbAccount {
 public:
  explicit PdbAccount(const PlanInputs& inputs) : in_(inputs) {}

  /// For a Ready pod. It sets `asks_budget_first` where only the API server can tell.
  std::optional<Hold> hold_on(Action& action, PlanClock& clock);
  void charge(const Action& action);

 private:
  struct Balance {
    /// By UID.
    std::unordered_set<Name> healthy;
    /// By the status, which may lag.
    std::int64_t allowed = 0;
  };

  Balance& balance_of(const kube::DisruptionBudget& budget);
  bool is_healthy(const kube::Pod& pod) const;
  std::optional<Hold> hold_without_budgets(Action& action, PlanClock& clock);

  const PlanInputs& in_;
  /// By the budget's name.
  std::map<Name, Balance> balances_;
  /// While the budgets are unknown: until when their status may miss a restart.
  std::optional<Time> restart_unseen_until_;
  /// The node that has deferred such a restart, if any.
  Name deferring_node_;
  bool has_passed_restart_ = false;
  bool has_passed_eviction_ = false;
};

}  // namespace plumb::sizing
