#pragma once

#include "sizing/base/conditions.hpp"

namespace plumb::sizing {

/// A minute after the first failure in a row, and twice as long after each further one, up to a
/// day.
Duration pause_after(int failures);

/// Counts the updates of one workload that did not help. A condition carries it across failovers.
class UpdateBackoff {
 public:
  /// From what `condition` gave an earlier leader.
  void resume(const kube::VpaStatus& status, ConditionType type);

  /// Both are for an update that was sent at `sent`. Those that were sent together fail together,
  /// which counts once: false if it has been counted.
  bool note_failure(Time sent, Time now);
  void note_success(Time sent);

  /// Without counting a failure.
  void pause_until(Time until) { paused_until_ = std::max(paused_until_, until); }

  /// A day after the pause has ended, the workload starts with a clean record.
  void forget_old(Time now);

  bool has_failed() const { return failures_ > 0; }
  Time paused_until() const { return paused_until_; }

  /// Nothing without a failure. The message is `EFFECT for 2m0s (failure 2 in a row)`.
  std::optional<kube::Condition> condition(ConditionType type, std::string_view reason,
                                           std::string_view effect) const;

 private:
  int failures_ = 0;
  Time last_failure_;
  Time paused_until_;
};

}  // namespace plumb::sizing
