#pragma once

#include <gtest/gtest.h>

#include "tests/unit/sizing/hpa/scaled_workload.hpp"

namespace plumb::objects {

class HpaFit : public testing::Test, public ScaledWorkload {
 protected:
  /// Only CPU is sized, unless a test is about memory.
  void SetUp() override {
    vpa.spec.policies = {{.container = Name{"*"}, .controlled = {true, false}}};
  }

  void control_memory_only() { vpa.spec.policies[0].controlled = {false, true}; }

  void run(std::string_view resources, std::vector<kube::HpaMetric> metrics,
           std::size_t replicas = 2) {
    add_container(resources);
    add_hpa(std::move(metrics));
    scale_to(replicas);
  }

  std::string next() const { return spelled(new_pod()); }

  std::string updated() {
    update();
    return spelled(*pods.front());
  }

  void kill_first_pod() {
    const auto& container = pods.front()->containers[0];
    const sizing::Oom oom{sizing::id_of(*pods.front()), container.name, now,
                          kube::memory_size(container.spec)};
    take({}, {&oom, 1});
  }

  /// As after a resize in place of pods that the webhook has not seen.
  void resize_pods_to(std::string_view resources) {
    for (std::size_t index = 0; index < pods.size(); ++index) {
      edit_pod(index, [&](kube::Pod& pod) {
        auto& container = pod.containers.edit().back();
        container.spec = requirements(resources);
        container.original = {};
        pod.resized_at = now;
      });
    }
  }

  /// The pods become those of a StatefulSet, which keeps them at their revision.
  void roll_out_to_no_pod(std::string_view resources) {
    direct_owner = {.kind = &kube::kinds::stateful_set};
    direct_owner->pod_policy.revision = Name{"new"};
    pod_template.containers.edit()[0].spec = requirements(resources);
    for (std::size_t index = 0; index < pods.size(); ++index) {
      edit_pod(index, [](kube::Pod& pod) {
        pod.controller.emplace();
        pod.labels = kube::StringMap{{{Name{"controller-revision-hash"}, Name{"old"}}}};
        pod.containers.edit()[0].original = {};
      });
    }
  }

  static kube::HpaMetric average(Resource resource, Amount value) {
    return {resource, {}, 0, value};
  }
};

}  // namespace plumb::objects
