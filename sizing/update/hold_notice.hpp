#pragma once

#include "sizing/update/plan.hpp"

namespace plumb::sizing {

/// The hold for the VPA's status. An action that waits for a permit counts as rate limited. One
/// that is being retried is still held by the cause of its last failure.
std::optional<Hold> hold_to_report(const Plan& plan, const Ledger& ledger);

/// Decides what a VPA's status says of its held pods, and when that is worth an event.
///
/// A hold is shown once it has lasted a little, and reworded at most once an interval, so that an
/// ordinary update does not write the status at every step.
class HoldNotice {
 public:
  struct Verdict {
    /// Whether the hold should be told in an event.
    bool announces = false;
    /// When time alone will change what is shown.
    std::optional<Time> revisit_at;
  };

  /// It starts from what an earlier leader has said.
  HoldNotice(const kube::VpaStatus& stored, Duration interval);

  /// `stored` tells whether the status can be written. If not, the event is repeated before the API
  /// server lets it expire.
  Verdict update(const std::optional<Hold>& hold, const kube::VpaStatus& stored, Time now);

  /// `UpdateHeld`, if a hold is shown.
  const std::optional<kube::Condition>& condition() const { return shown_; }

 private:
  Verdict show(const Hold& hold, Time now);
  Verdict await(const Hold& hold, Time now);

  Duration interval_;
  std::optional<kube::Condition> shown_;
  /// Unknown for what an earlier leader has said.
  std::optional<Name> object_;
  Time worded_at_;
  Time announced_at_;
  /// A reason that is not yet shown, since when it has held, and since when the one shown has not.
  std::string_view next_reason_;
  Time next_since_;
  Time outdated_since_;
};

}  // namespace plumb::sizing
