#pragma once

#include <vector>

#include "sizing/update/situation.hpp"

namespace plumb::sizing {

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

Plan plan_updates(const Situation& situation);

/// What the VPA's status should say while the plan's actions wait for their turn. One that is
/// being tried again is still held by what stopped it.
std::optional<Hold> hold_to_report(const Plan& plan, const Ledger& ledger);

}  // namespace plumb::sizing
