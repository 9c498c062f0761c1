#pragma once

#include "tests/actors/scenarios/decreases/decreases.hpp"

namespace plumb::model {

/// A controller that needs 250Mi + 6Mi and 100m + 1m for each node, in a cluster of ten nodes.
/// Decreases wait as they do by default. A pod that needs more than its limit is OOM-killed.
class AddOn : public Decreases {
 protected:
  static constexpr Size stated{{1000}, mebibytes(1024)};

  void SetUp() override {
    Decreases::SetUp();
    settings.decreases = {};
    settings.recommender->rules.confidence_interval = {24h, 24h};
    have_nodes(10);
    time.every(2s, [this] { watch_pods(); });
  }

  void lower_at_once() {
    settings.decreases = {0s, 0s};
    settings.updater->rules.lifetime_threshold = 1min;
  }

  Size need() const { return {{100 + nodes}, mebibytes(250 + 6 * nodes + extra_mebibytes)}; }

  Workload stand_in(std::string mode = "InPlaceOrRecreate") const {
    return {.mode = std::move(mode),
            .requests = stated,
            .usage = [this](int, Duration) { return need(); },
            .limits = stated,
            .is_add_on = true};
  }

  void annotate(std::string_view text) {
    const Document patch{{"metadata", {{"annotations", {{kube::proportional_annotation, text}}}}}};
    store.merge(address_of(kinds::vpa, "web"), patch.dump());
  }

  Workload& run_with(std::string_view rule, const Workload& workload) {
    auto& deployed = running(workload);
    annotate(rule);
    return deployed;
  }

  /// Pods run on the first one.
  void have_nodes(std::int64_t count) {
    const auto address = [](std::int64_t index) {
      return address_of(kinds::node, index == 0 ? "node" : fmt::format("node-{}", index), "");
    };
    const Document roomy{{"status", {{"allocatable", {{"cpu", "64"}, {"memory", "256Gi"}}}}}};
    for (; nodes < count; ++nodes) store.put(address(nodes), roomy);
    while (nodes > count) store.erase(address(--nodes));
  }

  /// Two nodes a second.
  void grow_to(std::int64_t count) {
    while (nodes < count) {
      have_nodes(std::min(nodes + 2, count));
      run_for(1s);
    }
  }

  /// The lowest and the highest limit of any pod.
  std::pair<Amount, Amount> limits(Resource resource = Resource::memory) const {
    std::set<Amount> all;
    for (const auto& [name, pod] : workloads.pods()) {
      if (!pod.is_deleting) all.insert(pod.limits[resource]);
    }
    return {*all.begin(), *all.rbegin()};
  }

  static std::pair<Amount, Amount> all_at(Amount amount) { return {amount, amount}; }

  std::size_t evictions() const {
    return calls([](const Audited& call) {
             return call.is_disruption() && call.subresource == "eviction" &&
                    call.status / 100 == 2;
           })
        .size();
  }

  std::int64_t nodes = 0;
  std::int64_t extra_mebibytes = 0;
  int kills = 0;
  /// The memory limit that each pod was created with.
  std::map<std::string, Amount> first_limits;

 private:
  void watch_pods() {
    for (const auto& [name, pod] : workloads.pods()) {
      first_limits.emplace(name, pod.limits.memory);
      const bool has_restarted = pod.killed && time.now() - *pod.killed < 20s;
      if (!pod.is_ready || pod.is_deleting || has_restarted || need().memory <= pod.limits.memory)
        continue;
      ++kills;
      workloads.oom_kill(name);
    }
  }
};

}  // namespace plumb::model
