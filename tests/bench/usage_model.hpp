#pragma once

#include <array>
#include <random>

#include "sizing/history/container_history.hpp"

namespace plumb::bench {

inline constexpr std::array<std::string_view, 2> container_names{"server", "proxy"};

/// What any container of the fleet uses: CPU is log-normal, and memory varies by 5%.
class UsageModel {
 public:
  PerResource<std::optional<Amount>> next() {
    return {.cpu = Amount{std::llround(millicores_(random_))}, .memory = Amount{bytes_(random_)}};
  }

  /// A sample a minute from each of three pods, for the 8 days before `end`.
  sizing::ContainerHistory history(const Name& container, Time end) {
    const sizing::HistoryRules rules;
    sizing::ContainerHistory history{container};
    for (Time at = end - std::chrono::days{8}; at < end; at += 1min) {
      for (const auto pod : {1U, 2U, 3U})
        history.add({kube::PodId{pod}, container, at, next()}, rules);
    }
    history.memory().retain([](const kube::PeakWindow&) { return false; }, rules);
    return history;
  }

 private:
  std::mt19937_64 random_;
  std::lognormal_distribution<double> millicores_{std::log(200), 0.35};
  std::uniform_int_distribution<std::int64_t> bytes_{380 << 20, 420 << 20};
};

}  // namespace plumb::bench
