#pragma once

#include <nlohmann/json_fwd.hpp>

#include "kube/api/size_record.hpp"
#include "kube/base/cluster_size.hpp"

// What the busiest pod of an add-on has used, by the size of the cluster.
// docs/internals/storage-formats.md has the format.
namespace plumb::kube {

class Json;

inline constexpr std::string_view usage_by_size_annotation = "plumb.vpa/usage-by-size";

/// How well a reading of usage shows the need at the cluster's size. The weakest comes first.
enum class Certainty : std::uint8_t {
  /// The cluster has just been larger, and the process may not have released its memory yet.
  may_be_left_over,
  leak_subtracted,
  measured,
};

/// Usage at a size that the cluster held for some reads. An amount of zero was not read.
struct SettledUse {
  ClusterSize size;
  PerResource<Amount> used;
  Time since;
  Certainty certainty = Certainty::measured;
  /// When it had that much memory.
  Time peak_at;

  bool operator==(const SettledUse&) const = default;
};

/// The highest memory in some reads in a row.
struct MemoryPoint {
  Time at;
  Amount memory;
  ClusterSize size;

  bool operator==(const MemoryPoint&) const = default;
};

/// The reads since the size of the cluster last changed by much.
struct SteadyPeriod {
  ClusterSize first_size;
  std::int64_t reads = 0;
  /// Its memory includes any leak.
  SettledUse use;
  /// The memory without the leak. Zero unless there is one.
  Amount without_leak;
  /// Growth up to this amount has ended by itself before, and so is no leak.
  Amount known_growth;
  /// How many reads of the present process are in `trends`.
  std::int64_t trend_reads = 0;
  /// The latest points, the oldest first. Each series has more reads in a point than the last.
  std::vector<std::vector<MemoryPoint>> trends;

  bool operator==(const SteadyPeriod&) const = default;
};

struct Leak {
  Amount per_hour;
  /// When the present process began to grow, and when it was last seen growing.
  Time began;
  Time grew_at;
  /// The series in `SteadyPeriod::trends` that showed it.
  std::size_t trend = 0;

  bool operator==(const Leak&) const = default;
};

/// All usage at about one size, however briefly the cluster had it.
struct PeaksAtSize {
  /// The smallest counts that it covers.
  ClusterSize size;
  PerResource<DailyPeaks> peaks;
  /// The highest size that an OOM kill at or above the rule's amount has asked for.
  DailyPeak after_kill;
  Time seen;

  bool operator==(const PeaksAtSize&) const = default;
};

/// How the busiest process has grown at the steady sizes before the present one.
struct EarlierGrowth {
  /// Its first read.
  Time since;
  /// Negative if it has shrunk.
  Amount memory;
  Duration within{};

  bool operator==(const EarlierGrowth&) const = default;
};

struct RecentSize {
  ClusterSize size;
  Time until;

  bool operator==(const RecentSize&) const = default;
};

/// For one container name.
struct UsageBySize {
  /// Rises with each change.
  std::int64_t revision = 0;
  /// The last few reads, the oldest first, and the time of the latest.
  std::vector<PerResource<Amount>> last_reads;
  Time last_read;
  /// A hash of the busiest pod's name and restart count.
  PodId process{};
  /// The sizes of the last hour that no later one has reached, the oldest first.
  std::vector<RecentSize> recent_sizes;

  SteadyPeriod steady;
  /// Of the earlier periods.
  std::vector<SettledUse> settled;
  EarlierGrowth growth;
  std::optional<Leak> leak;

  std::vector<PeaksAtSize> peaks;
  /// A hash of the memory rule under which the OOM kills happened.
  std::uint32_t rule = 0;

  bool operator==(const UsageBySize&) const = default;
};

/// The most rows that a stored list may have.
inline constexpr std::size_t most_sizes_recorded = 64;

nlohmann::json encode_usage_by_size(const UsageBySize& usage);

/// Throws `DecodeError`.
UsageBySize decode_usage_by_size(const Json& json);

}  // namespace plumb::kube
