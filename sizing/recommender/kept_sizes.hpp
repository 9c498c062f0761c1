#pragma once

#include "sizing/decrease/size_keeper.hpp"
#include "sizing/recommender/checkpoint_reconciler.hpp"

namespace plumb::sizing {

/// Connects a VPA's `SizeKeeper` with its history and its checkpoints. There is a keeper only while
/// Plumb sizes the VPA's pods, for a day after that, and while there is a floor or a logged change.
class KeptSizes {
 public:
  void observe(const VpaView& view, std::span<const Oom> ooms, Time now);
  void revisit(const VpaView& view, Time now);
  void add_samples(const VpaHistory& history, std::span<const Sample> samples, Time now);

  /// Returns the conditions for the VPA's status. An empty recommendation decides nothing.
  std::vector<kube::Condition> decide(const VpaHistory& history,
                                      const kube::Recommendation& recommendation,
                                      std::span<const Name> unlearned,
                                      std::optional<Time> trials_paused_until, Time now);

  /// Marks the checkpoints that have changed, and returns what there is to announce.
  std::vector<SizeNews> flush(const VpaHistory& history, CheckpointReconciler& checkpoints);

  /// Adds the record to the write of the checkpoint that holds it.
  void add_to(CheckpointWrite& write);

  /// `error` is empty after a write that went through.
  void note_save(const Name& container, const Name& error);
  void load(const kube::SizeRecord& stored);

  /// Null while there is none.
  SizeKeeper* keeper() const { return keeper_.get(); }

 private:
  void choose_holder(const VpaHistory& history, const CheckpointReconciler& checkpoints);

  std::unique_ptr<SizeKeeper> keeper_;
  /// The container whose checkpoint holds the record.
  Name holder_;
  Name save_error_;
  /// The containers whose stored memory peak is too low for the webhook.
  std::vector<Name> higher_peaks_;
  /// The keeper has ended. The stored record must not start another, while it is being removed.
  bool is_retired_ = false;
  bool has_dropped_record_ = false;
};

}  // namespace plumb::sizing
