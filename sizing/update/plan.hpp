#pragma once

#include <functional>
#include <vector>

#include "sizing/update/ledger.hpp"
#include "sizing/update/replacements.hpp"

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

struct HeldPod {
  kube::PodPtr pod;
  Hold hold;
};

/// What should happen to one VPA's pods now.
struct Plan {
  /// The most pressing first. All of them together keep within the budgets.
  std::vector<Action> actions;
  std::vector<HeldPod> held;
  /// When time alone will change the plan.
  std::optional<Time> revisit_at;
  /// The live pods that the VPA controls, and those of them that are due for a new size.
  std::size_t controlled = 0;
  std::size_t due = 0;

  bool is_settled() const { return actions.empty() && held.empty(); }

  /// The hold that a person should hear of first.
  const HeldPod* foremost_hold() const;
};

/// All that a plan is made from.
struct Situation {
  const VpaView& view;
  const Ledger& ledger;
  const Replacements& replacements;
  const Clearance& clearance;
  const UpdateRules& rules;
  Time now;
  /// Asked only if some pod is due. Unset, there are no quotas.
  std::function<QuotaAccount()> quotas;
  /// Likewise, for each pod that is due. Unset, no node is known.
  std::function<std::optional<OwnNode>(const kube::Pod&)> own_node_of;
};

Plan plan_updates(const Situation& situation);

/// What the VPA's status should say while the plan's actions wait for their turn. One that is
/// being tried again is still held by what stopped it.
std::optional<Hold> hold_to_report(const Plan& plan, const Ledger& ledger);

}  // namespace plumb::sizing
