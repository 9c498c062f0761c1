#pragma once

#include <gmock/gmock.h>

#include "tests/unit/sizing/update_case.hpp"

namespace plumb::objects {

/// Pods that have been Ready for an hour and are due, under the rules of `plumb run`.
struct DisruptionCase : testing::Test, UpdateCase {
  DisruptionCase() {
    rules.minimum_holds_all_resizes = false;
    rules.quick_oom_threshold = 1000h;
  }

  /// They are named `web-0`, `web-1` and so on.
  void run(const kube::Kind& kind, int replicas, std::string_view owner = "{}",
           kube::UpdateMode mode = kube::UpdateMode::recreate) {
    own_by(kind, owner);
    deploy(replicas, mode);
    for (std::size_t i = 0; i < pods.size(); ++i) {
      pods[i].meta.key.name = Name{fmt::format("web-{}", i)};
      pods[i].placement = Name{"{}"};
    }
    now += 1h;
  }

  void fail_probe(kube::Pod& pod) const {
    pod.ready_since.reset();
    pod.down_since = now;
  }

  void oom_kill(kube::Pod& pod) const {
    fail_probe(pod);
    auto& container = pod.containers.edit()[0];
    container.oom_kill = {now - 1s, now};
    container.is_stopped = true;
  }

  /// With a pod at the new size, which is not Ready yet.
  void replace(kube::Pod& pod) {
    pod.meta.uid = Name{fmt::format("p{}", pods_made++)};
    pod.meta.created = now;
    pod.containers = {{Name{"app"}, requirements("200m/200Mi")}};
    fail_probe(pod);
  }

  void restart_on_resize() {
    for (auto& pod : pods) pod.containers.edit()[0].restarts_on_resize = {true, true};
  }

  /// The reason why this pod is held, or else what is done to it.
  std::string verdict_on(const kube::Pod& pod) {
    decide();
    for (const auto& [held, hold] : plan.held) {
      if (held->meta.uid == pod.meta.uid) return std::string{sizing::reason_of(hold)};
    }
    for (const auto& action : plan.actions) {
      if (action.pod->meta.uid == pod.meta.uid)
        return action.method == sizing::UpdateMethod::eviction ? "evict" : "resize";
    }
    return "";
  }

  std::string message() const { return sizing::describe(plan.most_important_hold()->hold); }
};

}  // namespace plumb::objects
