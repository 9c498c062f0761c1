#pragma once

#include <functional>
#include <span>

#include "sizing/recommender/checkpoint_reconciler.hpp"
#include "sizing/recommender/kept_sizes.hpp"
#include "sizing/recommender/safeguards.hpp"
#include "sizing/status/status.hpp"

namespace plumb::sizing {

/// Makes the recommendation for one VPA and one target. The controller, `plumb explain` and
/// `plumb replay` all use it, so the order of the steps is written only here.
class VpaRecommender {
 public:
  struct Observed {
    std::vector<OomBump> bumps;
    /// Checkpoints that cannot be read, or only in part.
    std::vector<kube::CheckpointPtr> rejected;
    /// The usage history has been dropped, as a person has asked.
    bool has_forgotten = false;
  };

  struct Outcome {
    kube::Recommendation recommendation;
    /// The conditions that say what limited or changed the recommendation.
    std::vector<kube::Condition> conditions;
  };

  /// `rules` must outlive it.
  explicit VpaRecommender(const RecommenderRules& rules) : history_(rules) {}

  /// Takes the VPA's current state, and the OOM kills since the last call. Call it first.
  Observed observe(const VpaViewPtr& view, std::span<const Oom> ooms, Time now);

  /// Takes one interval's samples, which the caller has checked against the clock. Calls `on_added`
  /// for each one that is not a repeat. Returns whether it corrected history dated after `now`.
  bool add_samples(std::span<const Sample> samples, Time now,
                   const std::function<void(const Sample&)>& on_added = {});

  /// Adds usage that was collected elsewhere, unless a checkpoint covers the same time.
  void inherit(const WorkloadHistory& earlier, std::span<const kube::SavedDemand> demand = {});

  /// Whether the time of a request to forget has come since `observe`. Call that again then.
  bool is_due_to_forget(Time now) const { return view().forgotten_before(now) > forgotten_before_; }

  /// When time alone will change the recommendation. Call `revisit` then.
  std::optional<Time> revisit_at() const;
  void revisit(Time now);

  /// `estimate`, and then the safeguards. With `derivation`, it records every step.
  Outcome recommend(Derivation* derivation = nullptr);

  /// The recommendation from usage alone, in the order of the containers' names.
  kube::Recommendation estimate(Derivation* derivation = nullptr);

  /// Applies the rules for decreases to the outcome, and adds their conditions. Returns what there
  /// is to announce.
  std::vector<SizeNews> decide_on_decreases(Outcome& outcome, bool awaits_history,
                                            std::optional<Time> trials_paused_until, Time now);

  /// Null unless Plumb keeps the VPA's sizes.
  SizeKeeper* size_keeper() const { return sizes_.keeper(); }

  std::vector<RuleAmount> rule_amounts() const;

  /// What to write to the VPA's status. `awaits_history` means that Prometheus has not answered
  /// yet. See `recommender_part` for `applied_by`.
  StatusPart status_part(Outcome outcome, const Name& applied_by, bool awaits_history) const;

  /// See `CheckpointReconciler` for these four.
  SaveUrgency urgency() const { return checkpoints_.urgency(); }
  std::vector<CheckpointWrite> take_writes(Time now);
  /// `unsaved` is `none` after a write that went through. `error` is set if the failure may last.
  void note_save(const Name& container, SaveUrgency unsaved, const Name& error = {});
  kube::CheckpointPtr note_stored(const Name& container, const kube::CheckpointPtr& checkpoint);

  const VpaView& view() const { return history_.view(); }
  const VpaHistory& history() const { return history_; }

 private:
  /// Returns whether there were any.
  bool mark_unsaved(const std::vector<Name>& containers,
                    SaveUrgency urgency = SaveUrgency::routine);
  bool forget_usage_in_memory();
  /// Null for a VPA that neither has a proportional rule nor learns one.
  UsageRecorder* usage_recorder() const;

  VpaHistory history_;
  CheckpointReconciler checkpoints_;
  Safeguards safeguards_;
  KeptSizes sizes_;
  Time forgotten_before_;
  bool has_counted_oom_ = false;
};

}  // namespace plumb::sizing
