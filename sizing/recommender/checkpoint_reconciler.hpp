#pragma once

#include <vector>

#include "sizing/base/save_urgency.hpp"
#include "sizing/recommender/vpa_history.hpp"

namespace plumb::sizing {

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

/// Decides which of one VPA's checkpoints to load into its history, and which to write or delete.
///
/// A checkpoint is rejected if all or a part of it cannot be read.
class CheckpointReconciler {
 public:
  /// Loads the checkpoints that are new in the history's view, and returns those that it rejects.
  std::vector<kube::CheckpointPtr> observe(VpaHistory& history, const VpaView* previous, Time now);

  /// The checkpoint was written or read back, and is null if it does not exist. Returns the
  /// checkpoint if it is new and rejected.
  kube::CheckpointPtr note_stored(VpaHistory& history, const Name& container,
                                  const kube::CheckpointPtr& checkpoint);

  void mark_unsaved(const Name& container, SaveUrgency urgency);
  /// The checkpoint is unsaved again. The writer knows how urgent that is.
  void note_failed_write(const Name& container);
  /// `error` is empty once a write has gone through.
  void note_error(const Name& container, const Name& error) { storage_of(container).error = error; }
  bool is_unsaved(const Name& container) const;
  /// False while its checkpoint cannot be read.
  bool is_writable(const Name& container) const;
  SaveUrgency urgency() const;

  /// Each write counts as done, unless `mark_unsaved` is called again. `has_state` says whether
  /// there is anything to save while history comes from Prometheus.
  std::vector<CheckpointWrite> take_writes(const VpaHistory& history, bool has_state, Time now);

  /// Whether a loaded checkpoint already has the samples of that time.
  bool covers(const ContainerHistory& usage) const;

  /// Keeps a higher target from the VPA's status while the loaded history may be incomplete.
  void keep_higher_status(const VpaHistory& history, kube::ContainerRecommendation& entry,
                          Derivation* derivation);

  /// `CheckpointUnreadable`, while an unreadable checkpoint keeps a container from being saved.
  std::optional<kube::Condition> condition() const;
  /// `CheckpointNotSaved`, while writes keep failing.
  std::optional<kube::Condition> write_condition() const;

 private:
  /// Recognises this replica's own write if the response to it was lost.
  struct WriteId {
    std::optional<Time> saved_at;
    std::int64_t sample_count = 0;

    bool operator==(const WriteId&) const = default;
  };

  /// Whether the checkpoint that was loaded from the cache is known to have been the latest.
  enum class Freshness : std::uint8_t { unknown, being_checked, confirmed };

  struct Storage {
    Name container;
    kube::CheckpointPtr stored;
    std::vector<WriteId> unconfirmed;
    /// The last sample in any checkpoint that was loaded, or the epoch.
    Time saved_until;
    SaveUrgency urgency = SaveUrgency::none;
    Freshness freshness = Freshness::unknown;
    bool has_failed_write = false;
    Name error;

    bool is_unreadable() const { return stored && !stored->defect.empty(); }
  };

  Storage& storage_of(const Name& container);
  /// Returns whether the checkpoint is newer than the known one. Only the cache can be stale.
  bool reconcile(VpaHistory& history, const kube::CheckpointPtr& checkpoint, bool is_from_cache);

  Time first_observed_;
  std::vector<Storage> storage_;
};

}  // namespace plumb::sizing
