#include "tests/actors/model/owner.hpp"

namespace plumb::model {
namespace {

/// With a `maxUnavailable` of 1. Each replica stands for one of the workload's own nodes.
class DaemonSet final : public Owner {
 public:
  using Owner::Owner;

  void reconcile() override {
    report();
    if (!workload().updates_on_delete) replace_old_pods();
    for (int node = 0; node < workload().replicas; ++node) {
      if (pod_of(node) || !is_wanted_on(node)) continue;
      around().pods.create({.workload = &workload(),
                            .owner = workload().name,
                            .replica = node,
                            .made_from = latest()},
                           kube::kinds::daemon_set,
                           {{"controller-revision-hash", fmt::format("r{}", latest().number)},
                            {"pod-template-generation", std::to_string(template_generation())}});
    }
  }

  Template template_for(const Pod&) const override { return latest(); }

  /// A pod goes on running on a node that is tainted.
  int size() const override {
    int nodes = 0;
    for (int node = 0; node < workload().replicas; ++node) {
      const auto* const pod = pod_of(node);
      nodes += is_wanted_on(node) || (pod && !pod->is_deleting) ? 1 : 0;
    }
    return nodes;
  }

 private:
  void complete(Document& object) const override {
    object["metadata"]["annotations"]["deprecated.daemonset.template.generation"] =
        std::to_string(template_generation());
    object["spec"]["updateStrategy"]["type"] =
        workload().updates_on_delete ? "OnDelete" : "RollingUpdate";
    object["spec"]["template"]["spec"]["nodeSelector"]["app"] = workload().name;
  }

  bool is_wanted_on(int node) const {
    return around().nodes.find_for(workload(), node).has_value();
  }

  void report() {
    int desired = 0;
    int current = 0;
    int updated = 0;
    int misscheduled = 0;
    for (int node = 0; node < workload().replicas; ++node) {
      const auto* const pod = pod_of(node);
      desired += is_wanted_on(node) ? 1 : 0;
      if (!pod) continue;
      ++(is_wanted_on(node) ? current : misscheduled);
      updated += is_wanted_on(node) && pod->made_from == latest() ? 1 : 0;
    }
    write_status({{"desiredNumberScheduled", desired},
                  {"currentNumberScheduled", current},
                  {"updatedNumberScheduled", updated},
                  {"numberMisscheduled", misscheduled}});
  }

  /// Those that are not available go at once.
  void replace_old_pods() {
    const Pod* next = nullptr;
    bool has_one_down = false;
    for (int node = 0; node < workload().replicas; ++node) {
      const auto* const pod = pod_of(node);
      if (!pod && !is_wanted_on(node)) continue;
      has_one_down |= !is_available(pod);
      if (!pod || pod->made_from == latest()) continue;
      if (is_available(pod)) {
        next = pod;
      } else {
        around().pods.terminate(pod->name);
      }
    }
    if (next && !has_one_down) around().pods.terminate(next->name);
  }
};

}  // namespace

std::unique_ptr<Owner> make_daemon_set(const Owner::Surroundings& surroundings,
                                       Workload& workload) {
  return std::make_unique<DaemonSet>(surroundings, workload);
}

}  // namespace plumb::model
