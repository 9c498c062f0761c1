#include "tests/actors/model/owner.hpp"

namespace plumb::model {
namespace {

class StatefulSet final : public Owner {
 public:
  using Owner::Owner;

  void reconcile() override {
    // With `OnDelete` the status goes on naming the first revision as the current one.
    if (!workload().updates_on_delete && is_rolled_out()) current_ = latest();
    write_status({{"currentRevision", revision_name(current_)},
                  {"updateRevision", revision_name(latest())}});
    if (create_missing_pods() && !workload().updates_on_delete) replace_next_pod();
  }

  Template template_for(const Pod& pod) const override { return template_at(pod.replica); }

 private:
  void complete(Document& object) const override {
    auto& spec = object["spec"];
    spec["replicas"] = workload().replicas;
    spec["podManagementPolicy"] = workload().is_ordered ? "OrderedReady" : "Parallel";
    auto& strategy = spec["updateStrategy"];
    strategy["type"] = workload().updates_on_delete ? "OnDelete" : "RollingUpdate";
    if (!workload().updates_on_delete)
      strategy["rollingUpdate"]["partition"] = workload().partition;
  }

  std::string revision_name(const Template& made_from) const {
    return fmt::format("{}-r{}", workload().name, made_from.number);
  }

  Template template_at(int ordinal) const {
    return !workload().updates_on_delete && ordinal < workload().partition ? current_ : latest();
  }

  bool is_rolled_out() const {
    return std::ranges::count_if(around().pods.of(workload()), [this](const Pod* pod) {
             return pod->made_from == latest() && pod->is_ready && !pod->is_deleting;
           }) == workload().replicas;
  }

  /// False if it has to wait for a pod.
  bool create_missing_pods() {
    for (int ordinal = 0; ordinal < workload().replicas; ++ordinal) {
      const auto* const pod = pod_of(ordinal);
      if (!pod) {
        const auto made_from = template_at(ordinal);
        around().pods.create({.workload = &workload(),
                              .name = fmt::format("{}-{}", workload().name, ordinal),
                              .owner = workload().name,
                              .replica = ordinal,
                              .made_from = made_from},
                             kube::kinds::stateful_set,
                             {{"controller-revision-hash", revision_name(made_from)}});
      }
      if (workload().is_ordered && !is_available(pod)) return false;
    }
    return true;
  }

  void replace_next_pod() {
    for (int ordinal = workload().replicas - 1; ordinal >= workload().partition; --ordinal) {
      const auto* const pod = pod_of(ordinal);
      if (pod && pod->made_from != latest()) around().pods.terminate(pod->name);
      if (!is_available(pod)) return;
    }
  }

  Template current_ = latest();
};

}  // namespace

std::unique_ptr<Owner> make_stateful_set(const Owner::Surroundings& surroundings,
                                         Workload& workload) {
  return std::make_unique<StatefulSet>(surroundings, workload);
}

}  // namespace plumb::model
