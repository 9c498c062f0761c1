#pragma once

#include "sizing/base/conditions.hpp"

namespace plumb::sizing {

/// One minute after the first failure. It doubles with each further failure, up to a day.
Duration pause_after(int failures);

/// Counts one workload's failed updates in a row. A condition stores the count for the next leader.
class UpdateBackoff {
 public:
  /// Restores what an earlier leader stored with `condition`.
  void resume(const kube::VpaStatus& status, ConditionType type);

  /// `sent` is when the update was sent. Updates that were sent before the last failure do not
  /// count again, and `note_failure` returns false for them.
  bool note_failure(Time sent, Time now);
  void note_success(Time sent);

  /// Does not count as a failure.
  void pause_until(Time until) { paused_until_ = std::max(paused_until_, until); }

  /// Resets the count one day after the pause has ended.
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
