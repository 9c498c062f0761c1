#include "tests/actors/model/owner.hpp"

namespace plumb::model {
namespace {

/// With its ReplicaSets, and a `maxSurge` and a `maxUnavailable` of 1.
class Deployment final : public Owner {
 public:
  using Owner::Owner;

  void reconcile() override {
    std::erase_if(sets_, [this](const auto& entry) {
      return !around().store.find(address_of_set(entry.first));
    });
    if (around().store.find(address())) {
      scale_up();
      scale_down();
    }
    for (const auto& [made_from, set] : sets_) keep_size(made_from, set.size);
  }

  Template template_for(const Pod& pod) const override { return pod.made_from; }

  /// The ReplicaSets are numbered a moment after the template changes.
  Template rolling_out() const override {
    const auto newest =
        std::ranges::max_element(sets_, {}, [](const auto& one) { return one.second.revision; });
    return newest == sets_.end() ? latest() : newest->first;
  }

 private:
  struct ReplicaSet {
    int size = 0;
    /// Its annotation, which rises when a rollback makes it the newest again.
    int revision = 0;
  };

  void complete(Document& object) const override {
    object["spec"]["replicas"] = workload().replicas;
  }

  Address address_of_set(const Template& made_from) const {
    return address_of(kube::kinds::replica_set,
                      fmt::format("{}-{}", workload().name, made_from.number), workload().ns);
  }

  void resize_set(const Template& made_from, int size) {
    auto& set = sets_[made_from];
    const int revision = made_from == latest() ? template_generation() : set.revision;
    if (set.size == size && set.revision == revision) return;
    set = {size, revision};
    auto object = owned_by(kube::kinds::deployment, workload().name, object_for(made_from));
    object["metadata"]["annotations"]["deployment.kubernetes.io/revision"] =
        std::to_string(revision);
    object["spec"]["replicas"] = size;
    around().store.put(address_of_set(made_from), std::move(object));
  }

  std::vector<const Pod*> live_pods(const Template& made_from) const {
    auto pods = around().pods.of(workload());
    std::erase_if(pods,
                  [&](const Pod* pod) { return pod->is_deleting || pod->made_from != made_from; });
    return pods;
  }

  int available_in(const Template& made_from) const {
    const auto count = std::ranges::count_if(live_pods(made_from),
                                             [this](const Pod* pod) { return is_available(pod); });
    return std::min(static_cast<int>(count), sets_.at(made_from).size);
  }

  int total_size() const {
    int total = 0;
    for (const auto& [made_from, set] : sets_) total += set.size;
    return total;
  }

  void scale_up() {
    const int room = std::max(0, workload().replicas + 1 - total_size());
    resize_set(latest(), std::min(workload().replicas, sets_[latest()].size + room));
  }

  /// Old pods that are not available go first.
  void scale_down() {
    int spare = total_size() - (workload().replicas - 1) -
                (sets_.at(latest()).size - available_in(latest()));
    for (const bool takes_available : {false, true}) {
      for (const auto& [made_from, set] : sets_) {
        if (made_from == latest() || spare <= 0) continue;
        const int fewer =
            std::min(spare, set.size - (takes_available ? 0 : available_in(made_from)));
        spare -= fewer;
        resize_set(made_from, set.size - fewer);
      }
    }
  }

  void keep_size(const Template& made_from, int size) {
    auto pods = live_pods(made_from);
    std::ranges::stable_sort(
        pods, {}, [](const Pod* pod) { return std::pair{!pod->is_ready, pod->readiness_changed}; });
    for (; std::ssize(pods) > size; pods.pop_back()) around().pods.terminate(pods.back()->name);
    auto missing = size - std::ssize(pods);
    for (int replica = 0; missing > 0; ++replica) {
      if (std::ranges::count(pods, replica, &Pod::replica) > 0) continue;
      --missing;
      around().pods.create({.workload = &workload(),
                            .owner = address_of_set(made_from).name,
                            .replica = replica,
                            .made_from = made_from},
                           kube::kinds::replica_set,
                           {{"pod-template-hash", std::to_string(made_from.number)}});
    }
  }

  std::map<Template, ReplicaSet> sets_;
};

}  // namespace

std::unique_ptr<Owner> make_deployment(const Owner::Surroundings& surroundings,
                                       Workload& workload) {
  return std::make_unique<Deployment>(surroundings, workload);
}

}  // namespace plumb::model
