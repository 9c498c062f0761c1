#pragma once

#include <vector>

#include "sizing/update/plan_inputs.hpp"
#include "sizing/update/verdict.hpp"

namespace plumb::sizing {

struct HeldPod {
  kube::PodPtr pod;
  Hold hold;
};

struct LeftPod {
  kube::PodPtr pod;
  Leave why;
};

/// The verdicts on one VPA's pods. Each pod of the view is in exactly one of `actions`, `held` and
/// `left`.
struct Plan {
  /// The most urgent first. All of them together stay within the budgets.
  std::vector<Action> actions;
  std::vector<HeldPod> held;
  std::vector<LeftPod> left;
  /// Holds on pods that have another verdict. For example, a pod can be due for more CPU while it
  /// is OOM-killed at its memory cap.
  std::vector<HeldPod> further_holds;
  /// When time alone will change the plan.
  std::optional<Time> revisit_at;
  /// The live pods that the VPA controls, and those of them that are due for a new size.
  std::size_t controlled = 0;
  std::size_t due = 0;
  /// A pod cannot be scheduled, and only waiting keeps it from a smaller size.
  bool needs_smaller_size = false;

  bool is_settled() const { return actions.empty() && held.empty(); }

  void for_each_hold(const auto& visit) const {
    std::ranges::for_each(held, visit);
    std::ranges::for_each(further_holds, visit);
  }

  /// The first by the order of `Hold`. Null if there is none.
  const HeldPod* most_important_hold() const;
};

Plan plan_updates(const PlanInputs& inputs);

}  // namespace plumb::sizing
