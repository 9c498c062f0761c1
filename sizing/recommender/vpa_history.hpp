#pragma once

#include <span>
#include <vector>

#include "sizing/base/derivation.hpp"
#include "sizing/history/workload_history.hpp"
#include "sizing/inventory/vpa_view.hpp"
#include "sizing/recommender/oom_raises.hpp"

namespace plumb::sizing {

/// How soon unsaved history should reach its checkpoint.
enum class SaveUrgency : std::uint8_t { none, routine, raised_target, oom };

/// One checkpoint to create, replace or delete.
struct CheckpointWrite {
  Name container;
  /// Absent to delete.
  std::optional<kube::SavedHistory> history;
  /// The version that the write is based on; null to create.
  kube::CheckpointPtr stored;
  /// `stored` has the history of an earlier target, which must be copied first.
  bool needs_copy = false;
};

/// The usage history of one VPA and one target, kept in step with its pods and its checkpoints.
class VpaHistory {
 public:
  /// The memory that an OOM kill was taken to call for.
  struct Bump {
    Oom oom;
    Amount peak;
  };

  struct News {
    std::vector<Bump> bumps;
    /// Checkpoints that cannot be read, or only in part.
    std::vector<kube::CheckpointPtr> rejected;
  };

  /// `rules` must outlive it.
  explicit VpaHistory(const RecommenderRules& rules) : rules_(rules) {}

  /// Takes in the VPA's present state, and the kills seen since the last one. Call it first.
  News observe(VpaViewPtr view, std::span<const Oom> ooms, Time now);

  /// False if the sample is a repeat.
  bool add(const Sample& sample);

  /// Call it when a sample has agreed with the clock. Says whether any history was dated later.
  bool remove_future_times(Time now);

  /// Adds usage that was gathered elsewhere, unless a checkpoint covers the same time.
  void inherit(const WorkloadHistory& earlier);

  /// Forgets containers that no pod has had for as long as history is kept.
  void expire();

  /// Also notes whether a memory target has risen above what the checkpoints would give. The
  /// samples added since the last call are one batch to the adaptive estimator.
  kube::Recommendation recommend(Derivation* derivation = nullptr);

  SaveUrgency urgency() const;

  /// What is unsaved. Each write counts as done unless `save_failed` is called.
  std::vector<CheckpointWrite> take_writes(Time now);
  void save_failed(const Name& container, SaveUrgency urgency);

  /// The container's checkpoint has been written, or read back; null if there is none. Gives it
  /// back if it has been rejected.
  kube::CheckpointPtr note_stored(const Name& container, const kube::CheckpointPtr& checkpoint);

  /// `CheckpointUnreadable`, while some container's history is not being saved for that reason.
  std::optional<kube::Condition> condition() const;

  const VpaView& view() const { return *view_; }
  const WorkloadHistory& containers() const { return containers_; }
  const OomRaises& raises() const { return raises_; }

 private:
  /// Tells one's own write from another's when its reply was lost.
  struct Stamp {
    std::optional<Time> saved_at;
    std::int64_t sample_count = 0;

    bool operator==(const Stamp&) const = default;
  };

  /// Whether the checkpoint that was loaded from the cache is known to have been the latest.
  enum class Freshness : std::uint8_t { unknown, being_checked, confirmed };

  struct Storage {
    Name container;
    kube::CheckpointPtr stored;
    std::vector<Stamp> unconfirmed;
    /// The last sample of the checkpoints that have been taken in.
    std::optional<Time> saved_until;
    /// The memory target when it was last worked out.
    Amount memory_target;
    SaveUrgency urgency = SaveUrgency::none;
    Freshness freshness = Freshness::unknown;

    bool is_unreadable() const { return stored && !stored->defect.empty(); }
  };

  Storage& storage_of(const Name& container);
  /// Makes it if there is none, and gives it the VPA's estimator.
  ContainerHistory& history_of(const Name& container);
  void mark(const Name& container, SaveUrgency urgency);
  HistoryRules rules_for(const Name& container) const;
  Amount memory_target_of(const ContainerHistory& history) const;

  void count(const Oom& oom, Time now, News& news);
  void follow_pods(Time now, News& news);

  void follow_checkpoints(const VpaView* previous, News& news);
  /// True if it is newer than the one known. Only the cache can be behind.
  bool absorb(const kube::CheckpointPtr& checkpoint, bool is_from_cache);
  void load(const kube::Checkpoint& checkpoint, bool replaces_ours);
  void keep_unconfirmed_memory(kube::ContainerRecommendation& entry, Derivation* derivation);
  void keep_higher_if_unreadable(kube::ContainerRecommendation& entry, Derivation* derivation);

  const RecommenderRules& rules_;
  VpaViewPtr view_;
  Time first_observed_;
  Time last_observed_;
  WorkloadHistory containers_;
  std::vector<Storage> storage_;
  OomRaises raises_;
  Estimator estimator_ = Estimator::histogram;
};

}  // namespace plumb::sizing
