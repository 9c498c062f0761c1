#pragma once

#include "kube/api/object.hpp"
#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {

/// A cluster in which decreases wait as they do by default, but after 10 minutes of history.
class Decreases : public Cluster {
 protected:
  static constexpr Size large{{2000}, mebibytes(4096)};
  static constexpr Duration learning_takes = 10min;

  void SetUp() override {
    settings.decreases = {.min_history = learning_takes};
    settings.recommender->rules.confidence_interval = {1min, 1min};
    election_ = std::exchange(settings.election, std::nullopt);
  }

  /// An election takes most of a simulation's time, so only tests of a failover have one.
  void elect_leaders() { settings.election = election_; }

  /// Time passes, and nothing is simulated.
  void skip(Process& process, Duration span) {
    process.freeze();
    run_for(span);
    process.thaw();
  }

  /// Guaranteed, with four times the CPU and seven times the memory that it uses.
  static Workload oversized(std::string mode, int replicas = 4) {
    return {.replicas = replicas, .mode = std::move(mode), .requests = large, .limits = large};
  }

  static bool is_lowered(const Pod& pod) { return pod.requests != large || pod.limits != large; }

  std::vector<std::string> lowered(const Workload& workload) const {
    auto names = workloads.pods_of(workload);
    std::erase_if(names, [&](const auto& name) { return !is_lowered(workloads.pods().at(name)); });
    return names;
  }

  /// Returns the one pod that runs with a smaller size.
  std::string await_trial_pod(const Workload& workload, Duration limit = learning_takes + 5min) {
    const auto runs = [&] {
      const auto names = lowered(workload);
      return !names.empty() && workloads.pods().at(names.front()).is_available();
    };
    if (!run_until(runs, limit)) throw std::runtime_error{"no pod got a smaller size"};
    EXPECT_THAT(lowered(workload), SizeIs(1));
    return lowered(workload).front();
  }

  bool all_are_lowered_within(const Workload& workload, Duration limit) {
    return run_until([&] { return std::ssize(lowered(workload)) == workload.replicas; }, limit);
  }

  /// The reason of a true condition. Empty otherwise.
  std::string reason_of(std::string_view type, const Workload& workload) const {
    const auto vpa = store.find(address_of(kinds::vpa, workload.name, workload.ns))->document;
    for (const auto& one : vpa.value("/status/conditions"_json_pointer, Document::array())) {
      if (one["type"] == type && one["status"] == "True") return one.value("reason", "");
    }
    return "";
  }

 private:
  std::optional<ElectionSettings> election_;
};

}  // namespace plumb::model
