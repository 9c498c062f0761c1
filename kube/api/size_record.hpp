#pragma once

#include <memory>

#include "kube/api/change_log.hpp"
#include "kube/api/pod_id.hpp"
#include "kube/api/sizes.hpp"
#include "kube/base/boxed.hpp"
#include "kube/base/time.hpp"

// What Plumb stores to decide on decreases. docs/internals/storage-formats.md has the format.
namespace plumb::kube {

inline constexpr std::string_view decreases_annotation = "plumb.vpa/decreases";

struct DailyPeak {
  Time at;
  Amount amount;

  bool operator==(const DailyPeak&) const = default;
};

/// The oldest first. Each is higher than all after it, and there is at most one for a day.
using DailyPeaks = std::vector<DailyPeak>;

/// How well one container name is known.
struct Evidence {
  /// The time between `first` and `last` in which any pod was sampled.
  Duration watched{};
  /// The epoch before the first sample.
  Time first;
  Time last;
  /// The successful runs of a Job, and the end of the latest.
  std::int64_t runs = 0;
  Time last_run;
  /// Of memory. In `SavedDemand` they are of CPU.
  DailyPeaks peaks;

  bool operator==(const Evidence&) const = default;
};

/// What went wrong in a group of pods.
struct Trouble {
  /// Summed over the pods, as is `unready`.
  Duration pod_time{};
  std::int64_t restarts = 0;
  Duration unready{};
  /// How often a pod stopped being Ready.
  std::int64_t outages = 0;
  /// Readings of CPU, and those of them that stayed at the limit.
  std::int64_t readings = 0;
  std::int64_t pinned = 0;

  Trouble& operator+=(const Trouble& more) {
    *this = {pod_time + more.pod_time, restarts + more.restarts, unready + more.unready,
             outages + more.outages,   readings + more.readings, pinned + more.pinned};
    return *this;
  }

  bool operator==(const Trouble&) const = default;
};

/// A smaller size that a few pods get first.
struct Trial {
  /// Only the amounts that it lowers.
  Sizes size;
  Time began;
  Duration lasts{};
  /// How many pods may have the size.
  std::int64_t places = 1;
  /// How long the trial pods had been Ready by `counted_until`.
  Duration passed{};
  Time counted_until;
  /// How long the workload's pods take to become Ready.
  Duration startup{};
  Trouble tried;
  Trouble control;
  /// The trial pods' restart counts at `counted_until`, by a hash of their UID.
  std::vector<std::pair<PodId, std::int64_t>> restart_counts;
  bool has_reached_a_pod = false;

  bool operator==(const Trial&) const = default;
};

/// The return from a decrease that did harm.
struct Rollback {
  /// The size before the decrease.
  Sizes floor;
  Time at;
  /// The size and the start of the trial that failed. Empty if the decrease had passed its trial.
  Sizes tried;
  Time tried_since;
  /// As in the condition `DecreaseRolledBack`.
  Name reason;
  Name evidence;

  bool operator==(const Rollback&) const = default;
};

/// Amounts that a person has raised in the pod template.
struct TemplateIncrease {
  Name container;
  Allocations size;
  Time at;
  bool came_during_pin = false;

  bool operator==(const TemplateIncrease&) const = default;
};

/// What one container of one pod needs beyond the workload's size.
struct PodFloor {
  /// See `sizing::slot_of`.
  PodId slot{};
  Name container;
  Allocations size;
  /// When it last needed that much, or was last rescued.
  Time at;
  /// For a rescue: the times of the memory rescues in the last day.
  std::vector<Time> rescues;

  bool operator==(const PodFloor&) const = default;
};

/// The sizes that one VPA's pods may have. One of the VPA's checkpoints holds it.
struct SizeRecord {
  /// Rises with each write.
  std::int64_t revision = 0;
  /// When its writer began to look after the VPA, which tells two leaders apart.
  Time writer;

  /// The pod template as it was last seen.
  Sizes stated;
  std::uint32_t images = 0;
  Sizes proven;
  /// The amounts from before the last decrease, when that passed, and when it last reached a pod.
  Sizes earlier;
  Time passed_at;
  Time rolled_out_at;

  Boxed<Trial> trial;
  Time last_trial_ended;
  bool last_trial_failed = false;
  Boxed<Rollback> rollback;
  /// Outlasts `rollback`.
  Time rolled_back_at;

  std::vector<TemplateIncrease> increases;
  /// The memory limits at which containers were OOM-killed, where the limit does not follow the
  /// request because of a heap or the rule `Keep`.
  Sizes killed_at;
  /// The pods that use more than the workload's size.
  std::vector<PodFloor> busy_pods;
  /// What most pods use, where that is more than the size and only an eviction can change them.
  Sizes common_use;
  std::vector<PodFloor> rescued_pods;

  /// Of the pods outside a trial: since `day_began`, and in the day before.
  Trouble today;
  Trouble yesterday;
  Time day_began;

  ChangeLog changes;
  /// The size that `changes` has led to, and since when. The time is the epoch until it is known.
  Sizes reached;
  Time reached_at;

  bool operator==(const SizeRecord&) const = default;
};

using SizeRecordPtr = std::shared_ptr<const SizeRecord>;

}  // namespace plumb::kube
