#pragma once

#include "kube/api/usage_by_size.hpp"

// What the busiest pod uses once the cluster has held a size. A suggested rule rests on that.
namespace plumb::sizing {

/// Usage takes a while to follow the cluster, and the metrics API to report it.
inline constexpr std::int64_t reads_to_settle = 3;

/// A process may keep the memory that it needed for a larger cluster for this long.
inline constexpr Duration memory_is_released_within = 1h;

/// The highest usage of one container name in any pod, at one read.
struct BusiestRead {
  Time at;
  ClusterSize size;
  /// Zero for what was not read.
  PerResource<Amount> used;
  /// Stands for the run of the container with the most memory.
  kube::PodId process{};
  /// The one that had the most memory at the last read has ended.
  bool follows_restart = false;
};

/// Returns whether the record has a new size, or has gained or lost its leak.
bool note_read(kube::UsageBySize& record, BusiestRead read);

/// The highest counts in that time before the last read, if the cluster is noticeably smaller than
/// that now. `span` is at most an hour.
std::optional<ClusterSize> larger_size_within(Duration span, const kube::UsageBySize& record,
                                              const ClusterSize& size);

/// One entry for each size, with the present one and without leaked memory.
std::vector<kube::SettledUse> settled_use(const kube::UsageBySize& record);

}  // namespace plumb::sizing
