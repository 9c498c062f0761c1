#pragma once

#include "sizing/pod/previous_size.hpp"
#include "sizing/update/disruption.hpp"

namespace plumb::sizing {

/// Checks an action against back-offs and quotas, and against `Disruptions` if it disrupts the pod.
/// An action that passes is charged to them, so that all the actions of a plan fit together.
///
/// Each check sets the action's method, and returns no hold if the action may be taken.
class ActionChecks {
 public:
  ActionChecks(const PlanInputs& inputs, PlanClock& clock, std::int64_t workload_size);

  std::optional<Hold> resize(Action& action, Budget& budget);
  std::optional<Hold> evict(Action& action, Budget& budget);
  std::optional<Hold> end_boost(Action& action, Budget& budget);

  bool has_room_elsewhere(const Action& eviction, const Budget& budget) {
    return disruptions_.has_room_elsewhere(eviction, budget);
  }

  /// For a resize that gives no pod more than it has been given already.
  std::optional<Hold> finish_resize(Action& action);

  /// The back-off after a request that failed. It charges nothing.
  std::optional<Hold> retry_backoff_of(const Action& action);

 private:
  std::optional<Hold> outgrown_node(const Action& action);
  std::optional<Hold> spend_on_resize(Action& action, Budget& budget);
  std::optional<Hold> backing_off(const Action& action);
  std::optional<Hold> size_is_undone(const Action& action);

  void charge_earlier_replacements(const Action& like);
  QuotaAccount& quotas();
  Hold held_by(const QuotaExcess& excess);
  std::optional<Hold> pass(const Action& action);
  std::size_t passed(UpdateMethod method) const {
    return passed_[static_cast<std::size_t>(method)];
  }

  const PlanInputs& in_;
  PlanClock& clock_;
  Disruptions disruptions_;
  NodeResizes node_resizes_{in_.resizes_on, clock_, in_.now};
  std::optional<PreviousSizeRecord> previous_size_;
  std::array<std::size_t, 2> passed_{};
  std::optional<QuotaAccount> quotas_;
  bool has_charged_earlier_ = false;
};

}  // namespace plumb::sizing
