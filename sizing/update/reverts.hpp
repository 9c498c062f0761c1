#pragma once

#include <unordered_map>

#include "sizing/inventory/vpa_view.hpp"
#include "sizing/update/action.hpp"
#include "sizing/update/resize_changes.hpp"
#include "sizing/update/update_backoff.hpp"

namespace plumb::sizing {

/// Checks that pods keep the size that they were given, and pauses a workload's updates for ever
/// longer while something else resizes them.
class Reverts {
 public:
  /// After a pause one pod goes first. The others wait until it has kept its size for a while.
  struct Trial {
    /// Its UID.
    Name pod;
    Time began;
  };

  /// Resumes the pause that an earlier leader recorded with `condition`.
  void resume(const kube::VpaStatus& status);

  void note_sent(const Action& action, Time now);
  void note_outcome(const Action& action, const Outcome& outcome, Time now);

  /// For when pods have been evicted: those that only `after` has should keep their size too.
  void watch_new_pods(const VpaView& before, const VpaView& after, Time now);

  /// True if it finds a failure that makes the pause longer.
  bool observe(const VpaView& view, Time now);

  /// Drops sizes and failures that are too old to matter.
  void forget_old(Time now);

  bool is_blank() const { return given_.empty() && !backoff_.has_failed() && !trial_; }
  const UpdateBackoff& backoff() const { return backoff_; }
  const std::optional<Trial>& trial() const { return trial_; }
  std::optional<Time> end_of_trial() const;

  /// Records the pause in the VPA's status, if there has been a failure.
  std::optional<kube::Condition> condition() const;

 private:
  struct GivenSize {
    Changes size;
    Time at;
    /// The pod's first generation with that size. It is zero before Kubernetes 1.33.
    std::int64_t generation = 0;
    /// Until then the cache may still have the pod as it was before.
    bool was_seen = false;
  };

  /// By the pod's UID.
  std::unordered_map<Name, GivenSize> given_;
  UpdateBackoff backoff_;
  std::optional<Trial> trial_;
  /// The longest that a size has lasted before it was undone.
  Duration longest_kept_{};
};

}  // namespace plumb::sizing
