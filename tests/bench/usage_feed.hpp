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
  explicit UsageFeed(const Fleet& fleet);

  /// Every pod, with fresh noise.
  std::string read();

  std::int64_t reads() const { return reads_; }

 private:
  /// Each pod's `metadata`.
  std::vector<std::string> pods_;
  std::mutex mutex_;
  UsageModel model_;
  std::atomic<std::int64_t> reads_ = 0;
};

}  // namespace plumb::bench
