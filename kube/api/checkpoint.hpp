#pragma once

#include <memory>
#include <vector>

#include "kube/api/metadata.hpp"
#include "kube/api/size_record.hpp"
#include "kube/api/usage_by_size.hpp"
#include "kube/base/boxed.hpp"
#include "kube/base/resources.hpp"

namespace plumb::kube {

class Json;

inline constexpr std::size_t histogram_buckets = 176;

/// A histogram in the `v3` format: the weights give its shape and `total_weight` its scale.
struct SavedHistogram {
  struct Bucket {
    std::uint32_t index = 0;
    std::uint32_t weight = 0;

    auto operator<=>(const Bucket&) const = default;
  };

  std::optional<Time> reference;
  double total_weight = 0;
  /// In rising order.
  std::vector<Bucket> buckets;

  bool operator==(const SavedHistogram&) const = default;
};

/// How a container ran out of memory.
enum class OomCause : std::uint8_t { kill, node_pressure };

/// The highest memory use of one pod's container in a span of time that has not ended yet.
struct PeakWindow {
  PodId pod{};
  /// Each is the epoch until it has happened.
  Time end;
  Time last_sample;
  Time last_oom;
  Amount usage_peak;
  Amount oom_peak;
  /// False until it has a peak.
  bool is_open = false;
  /// The cause of the OOM at `last_oom`.
  OomCause oom_cause = OomCause::kill;
  /// When the pod started, while it is too young to lower a target. Otherwise the epoch.
  Time young_since;

  bool is_young() const { return young_since != Time{}; }
  Amount peak() const { return std::max(usage_peak, oom_peak); }

  bool operator==(const PeakWindow&) const = default;
};

/// Open windows of one bucket, from pods too many to be named.
struct PooledWindows {
  Time end;
  Amount peak;
  std::int64_t count = 0;

  bool operator==(const PooledWindows&) const = default;
};

/// What the `v3` fields cannot hold. The same write stores it in an annotation.
struct OpenWindows {
  std::vector<PeakWindow> named;
  std::vector<PooledWindows> pooled;
  /// For a pod that is not named, kills up to this time have been counted already.
  Time ooms_counted_until;

  bool operator==(const OpenWindows&) const = default;
};

/// The least memory target since an OOM kill.
struct OomFloor {
  Amount memory;
  Time since;
  OomCause cause = OomCause::kill;

  auto operator<=>(const OomFloor&) const = default;
};

/// The OOM kills in a row that have each raised a container's memory, with no sign that it helped.
struct OomStreak {
  std::int64_t raises = 0;
  Amount peak;
  Time last_raise;
  /// A hash of the VPA's generation and of the pod template, at the time of the count.
  std::uint32_t settings = 0;

  bool operator==(const OomStreak&) const = default;
};

/// One size of node, and what DaemonSets leave of it.
struct NodeRoom {
  PerResource<Amount> allocatable;
  PerResource<Amount> free;
  Time seen;

  bool operator==(const NodeRoom&) const = default;
};

/// Stored in `open_windows_annotation`.
struct SavedSafeguards {
  std::optional<OomFloor> oom_floor;
  std::vector<NodeRoom> rooms;
  /// A hash of the pods' scheduling constraints, by which `rooms` were selected.
  std::uint32_t placement = 0;

  bool operator==(const SavedSafeguards&) const = default;
};

/// The CPU that all pods have used together, for a workload with an HPA on CPU utilization.
struct SavedDemand {
  /// Empty for whole pods.
  Name container;
  SavedHistogram histogram;
  Evidence evidence;
  DailyPeaks highest_p90s;
  DailyPeaks highest_p10s;

  bool operator==(const SavedDemand&) const = default;
};

inline constexpr std::string_view open_windows_annotation = "plumb.vpa/open-windows";

/// What an estimator stores in its own annotation. Only that estimator can read the text.
struct EstimatorState {
  static constexpr std::string_view annotation_prefix = "plumb.vpa/";

  Name estimator;
  std::string text;

  std::string annotation() const { return fmt::format("{}{}", annotation_prefix, estimator); }
  bool operator==(const EstimatorState&) const = default;
};

/// The usage history of one container name, as stored.
struct SavedHistory {
  std::optional<Time> saved_at;
  std::optional<Time> first_sample;
  std::optional<Time> last_sample;
  std::int64_t sample_count = 0;
  PerResource<SavedHistogram> histograms;
  /// Absent if another program wrote the checkpoint last.
  std::optional<OpenWindows> open_windows;
  SavedSafeguards safeguards;
  /// Stored in `open_windows_annotation`.
  Boxed<OomStreak> oom_streak;
  /// Absent if the estimator has no state, or if another program wrote the checkpoint last.
  Boxed<EstimatorState> estimator_state;
  /// The end of the last gap that was so long that confidence starts again; otherwise the epoch.
  /// Stored in `open_windows_annotation`, as are `target` and `half_life`.
  Time resumed;
  /// The workload whose usage this is. Absent if another program, or an earlier release, wrote
  /// last.
  std::optional<ObjectRef> target;
  /// The half-lives that the weights were computed with. Zero if unknown.
  PerResource<Duration> half_life;
  /// All three are in `decreases_annotation`, and absent if another program wrote the checkpoint
  /// last.
  std::optional<Evidence> evidence;
  SizeRecordPtr sizes;
  std::vector<SavedDemand> demand;
  /// Absent unless the VPA has a proportional rule, or learns one.
  Boxed<UsageBySize> usage_by_size;

  /// Compares `sizes` by address.
  bool operator==(const SavedHistory&) const = default;
};

struct Checkpoint {
  Metadata meta;
  Name vpa;
  Name container;
  SavedHistory history;
  /// Why the history could not be read. It is then empty, and the checkpoint is never written to.
  Name defect;
  bool has_annotations = false;
  /// The key of an annotation that is malformed, which the next save replaces.
  std::string_view damaged_annotation;

  /// A checkpoint that names no workload is assumed to belong to its VPA's target.
  bool is_about(const std::optional<ObjectRef>& target) const {
    return !history.target || history.target == target;
  }
};

using CheckpointPtr = std::shared_ptr<const Checkpoint>;

/// Throws `DecodeError` only if the metadata or the spec is unreadable.
Checkpoint decode_checkpoint(const Json& object);

/// `VPA-CONTAINER`, as upstream has it. A name that would be invalid, or that another VPA and
/// container have taken, is shortened and made unique by a hash.
ObjectKey checkpoint_key(const ObjectKey& vpa, const Name& container, bool is_taken);

/// Puts the fields `version` and `saved` at the start of the estimator's JSON object. The decoder
/// drops a state whose `saved` does not match the checkpoint's time and sample count.
void set_estimator_state(SavedHistory& history, const Name& estimator, std::string_view object);

/// A copy that belongs to no VPA, with a name that is unique to this version of `checkpoint`.
Checkpoint copy_without_vpa(const Checkpoint& checkpoint);

/// The whole object, to create it.
std::string encode_checkpoint(const Checkpoint& checkpoint);

/// A JSON Patch that stores the checkpoint's history in `stored`, and conflicts if anyone has
/// written that since.
std::string encode_checkpoint_patch(const Checkpoint& checkpoint, const Checkpoint& stored);

}  // namespace plumb::kube
