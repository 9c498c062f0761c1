#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "tests/bench/fleet.hpp"
#include "tests/bench/usage_model.hpp"

namespace plumb::bench {

/// The fleet's usage, as `metrics.k8s.io` lists it. Safe between threads.
class UsageFeed {
 public:
  /// How the memory of each pod's first container changes.
  enum class Trend : std::uint8_t {
    /// It stays as it is.
    steady,
    /// With each read, another tenth of the workloads grow by enough to change their target.
    drifting,
  };

  explicit UsageFeed(const Fleet& fleet);

  /// Every pod, with fresh noise.
  std::string read();

  std::int64_t reads() const { return reads_; }

  void follow(Trend trend);
  /// The first container of every pod uses this many times its original memory from now on.
  void scale_memory(double factor);

 private:
  /// Each pod's `metadata`.
  std::vector<std::string> pods_;
  std::size_t pods_per_workload_;
  std::mutex mutex_;
  UsageModel model_;
  Trend trend_ = Trend::steady;
  /// For each tenth of the workloads.
  std::array<double, 10> factors_{};
  std::atomic<std::int64_t> reads_ = 0;
};

}  // namespace plumb::bench
