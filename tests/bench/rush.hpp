#pragma once

#include <future>

#include "tests/bench/other_clients.hpp"

namespace plumb::bench {

/// Measures what others get while Plumb writes as fast as it can: another client's requests, and
/// pods that are OOM-killed one after the other.
class Rush {
 public:
  struct Result {
    Duration others_tail{};
    /// Nothing if the rush ended before the first kill.
    std::optional<Duration> slowest_oom_resize;
  };

  /// The kills are in the workloads from `first_victim` on, spread over the fleet.
  Rush(const Fleet& fleet, Cluster& cluster, std::int64_t first_victim, Duration between_kills);

  /// Call it often, once Plumb has begun to write.
  void kill_if_due();
  Result finish();

 private:
  const Fleet& fleet_;
  Cluster& cluster_;
  Bystander bystander_{cluster_};
  std::int64_t first_victim_;
  Duration between_kills_;
  std::optional<Time> next_kill_;
  std::vector<std::future<Duration>> kills_;
};

}  // namespace plumb::bench
