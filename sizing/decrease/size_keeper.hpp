#pragma once

#include "sizing/decrease/change_tracker.hpp"
#include "sizing/decrease/trial_runner.hpp"
#include "sizing/decrease/wanted_size_cache.hpp"

namespace plumb::sizing {

/// Keeps one VPA's `SizeRecord` up to date. It changes no pod: the updater and the webhook follow
/// the record once it is stored.
class SizeKeeper {
 public:
  struct Inputs {
    const VpaView& view;
    const kube::Recommendation& recommendation;
    /// The containers that may not be lowered yet.
    std::span<const Name> unlearned;
    /// Set while too many trials fail in the cluster.
    std::optional<Time> trials_paused_until;
    /// Why the record cannot be saved. Empty if it can.
    Name save_error;
    Time now;
  };

  SizeKeeper(const VpaView& view, Time now);

  /// Continues from a record that another leader has stored, unless this one is later.
  void load(const kube::SizeRecord& stored);

  /// Takes each view, with the OOM kills since the last one.
  void observe(const VpaView& view, std::span<const Oom> ooms, Time now);

  /// Takes the passing of time. `view` is the one that it has last observed.
  void revisit(const VpaView& view, Time now);

  /// Takes one read's samples, without repeats. `peaks` is as in `RecentUse`.
  void add_samples(const VpaView& view, std::span<const Sample> samples,
                   std::vector<std::pair<Name, Amount>> peaks, Time now);

  /// For a VPA that sizes no pods just now. It ends the trial, and after a day the proven size.
  /// Returns whether there is still something to keep.
  bool stand_by(Time now);

  /// Drops what usage and OOM kills have taught so far, and a trial that rests on it.
  void forget_usage(Time now);

  /// For a VPA whose pods cannot be seen. The next view counts on as a new leader would.
  void stop_counting() { trials_ = {}; }

  /// Decides on trials, and returns the conditions for the VPA's status.
  std::vector<kube::Condition> decide(const Inputs& inputs);

  SizeChanges take_changes() { return std::exchange(changes_, {}); }

  /// The record with a new revision, to be stored.
  kube::SizeRecordPtr save();

  const kube::SizeRecord& record() const { return record_; }
  /// Null before the first read.
  const RecentUsePtr& recent_use() const { return use_; }
  std::optional<Time> revisit_at() const { return trials_.revisit_at(record_); }

 private:
  void adopt(kube::Rollback rollback);
  const kube::Sizes& follow_wanted_size(const KeeperStep& step,
                                        const kube::Recommendation& recommendation,
                                        const kube::Pod& newest);
  bool follow_recommendation(const KeeperStep& step, const Inputs& inputs);

  kube::SizeRecord record_;
  Time began_;
  /// The highest revision that is known to have been stored.
  std::int64_t last_loaded_ = 0;
  std::optional<Time> standing_by_since_;
  TrialRunner trials_;
  ChangeTracker tracker_;
  UseWindows windows_;
  RecentUsePtr use_;
  WantedSizeCache wanted_;
  SizeChanges changes_;
};

}  // namespace plumb::sizing
