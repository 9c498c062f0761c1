#pragma once

#include "sizing/decrease/trial_verdict.hpp"
#include "sizing/decrease/trouble_counter.hpp"

namespace plumb::sizing {

/// How long after a decrease has last reached a pod an OOM kill still undoes it.
inline constexpr Duration decrease_is_watched_for = 24h;

/// Starts, passes and fails one VPA's trials, and undoes a decrease that has passed.
class TrialRunner {
 public:
  /// Counts the pods' trouble, and rolls back if there is cause.
  void watch(const KeeperStep& step, std::span<const Oom> ooms);

  struct Wish {
    /// What the workload's pods would get.
    const kube::Sizes& wanted;
    /// The amounts of a new trial. Empty if there is no large decrease to try.
    kube::Sizes to_try;
    bool may_start = true;
  };

  /// Call it after `watch`.
  void advance(const KeeperStep& step, const Wish& wish);

  /// Ends the trial, if there is one, without a verdict.
  static void withdraw(kube::SizeRecord& record, Time now);

  /// Makes a rollback part of a record that does not have it.
  static void adopt(kube::SizeRecord& record, kube::Rollback rollback);

  bool has_trial_pods() const { return counter_.trial_pods() > 0; }

  /// When time alone may end the trial.
  std::optional<Time> revisit_at(const kube::SizeRecord& record) const;

 private:
  void start(const KeeperStep& step, kube::Sizes size);
  bool has_passed(const KeeperStep& step) const;
  void watch_roll_out(const KeeperStep& step);

  TroubleCounter counter_;
  TrialVerdict::Type verdict_ = TrialVerdict::Type::fine;
  /// How many pods still had the size from before the last decrease, at the last look.
  std::int64_t pods_at_earlier_size_ = 0;
};

}  // namespace plumb::sizing
