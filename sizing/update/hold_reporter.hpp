#pragma once

#include "sizing/update/plan.hpp"

namespace plumb::sizing {

/// The hold for the VPA's status. An action that waits for a permit counts as rate limited. One
/// that is being retried is still held by the cause of its last failure.
std::optional<Hold> hold_to_report(const Plan& plan, const ActionTracker& tracker);

/// Maintains a VPA's `UpdateHeld` condition, and decides when a hold gets an event.
///
/// A hold is reported after a short delay, and its message changes at most once an interval. So an
/// ordinary update does not write the status at every step.
class HoldReporter {
 public:
  struct Decision {
    /// Whether the hold should be recorded as an event.
    bool announces = false;
    /// When time alone will change what is shown.
    std::optional<Time> revisit_at;
  };

  /// Starts from the condition that an earlier leader wrote.
  HoldReporter(const kube::VpaStatus& stored, Duration interval);

  /// `stored` tells whether the status can be written. If not, the event is repeated before the API
  /// server lets it expire.
  Decision update(const std::optional<Hold>& hold, const kube::VpaStatus& stored, Time now,
                  SizedBy sized_by = SizedBy::recommendation);

  /// `UpdateHeld`, if a hold is shown.
  const std::optional<kube::Condition>& condition() const { return shown_; }

 private:
  Decision show(const Hold& hold, SizedBy sized_by, Time now);
  Decision await(const Hold& hold, SizedBy sized_by, Time now);

  Duration interval_;
  std::optional<kube::Condition> shown_;
  /// Unset for a condition that an earlier leader wrote.
  std::optional<Name> object_;
  Time worded_at_;
  Time announced_at_;
  /// The reason that will be reported next, when it began, and when the reported reason ended.
  std::string_view next_reason_;
  Time next_since_;
  Time outdated_since_;
};

}  // namespace plumb::sizing
