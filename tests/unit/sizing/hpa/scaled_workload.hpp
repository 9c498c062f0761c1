#pragma once

#include <cmath>

#include "kube/api/pod_patch.hpp"
#include "sizing/decrease/floor_finder.hpp"
#include "sizing/hpa/hpa_rule.hpp"
#include "sizing/update/need.hpp"
#include "tests/unit/sizing/history_case.hpp"
#include "tests/unit/sizing/pod_case.hpp"

namespace plumb::objects {

inline kube::HpaMetric cpu_utilization(std::int32_t percent, std::string_view container = "") {
  return {Resource::cpu, Name{container}, percent};
}

/// A Deployment whose pods share a demand, with its HPAs and its VPA. Plumb's recommender and its
/// rules for one pod's size are real. Resizes take no time, and there are no trials.
struct ScaledWorkload {
  /// By container: the CPU that all Ready pods use together.
  using Demand = std::vector<Amount>;

  sizing::RecommenderRules rules;
  sizing::VpaFlags flags{.decreases = {0s, 0s}};
  kube::Vpa vpa{.meta = {.key = {Name{"shop"}, Name{"web"}}},
                .spec = {.stated_mode = kube::UpdateMode::in_place_or_recreate}};
  kube::Pod pod_template{.node = Name{"node"}, .phase = kube::PodPhase::running};
  /// If set, the pods' direct owner, which always has the latest template.
  std::optional<kube::Workload> direct_owner;
  sizing::NamespaceLimits limits;
  std::vector<sizing::ScalingHpa> hpas;
  std::vector<kube::PodPtr> pods;
  std::vector<kube::CheckpointPtr> checkpoints;
  Amount memory_used = mebibytes(500);
  Duration interval = 1min;
  Time now = new_year;
  int last_pod = 0;
  std::optional<sizing::VpaRecommender> recommender{rules};

  /// Containers are named `c0`, `c1` and so on.
  kube::Container& add_container(std::string_view resources) {
    const Name name{fmt::format("c{}", pod_template.containers.size())};
    return pod_template.containers.edit().emplace_back(
        kube::Container{name, requirements(resources)});
  }

  void add_hpa(std::vector<kube::HpaMetric> metrics, std::int32_t least = 2,
               std::int32_t most = 20) {
    for (std::size_t index = 0; auto& metric : metrics) metric.index = index++;
    hpas.push_back(
        {shared(kube::Hpa{{.key = {vpa.meta.key.ns, Name{fmt::format("hpa-{}", hpas.size())}}},
                          {{}, least, most, std::move(metrics)}})});
  }

  sizing::VpaView view() const {
    auto made = resolved_view(vpa, flags);
    auto owner = direct_owner.value_or(kube::Workload{.kind = &kube::kinds::deployment});
    for (const auto& container : pod_template.containers)
      owner.sizes[container.name] = kube::allocations_of(container.spec);
    made.template_owner = shared(std::move(owner));
    made.groups = {{.controlled_by = vpa.meta.key.name, .pods = pods}};
    if (direct_owner) made.groups[0].workload = made.template_owner;
    made.limits = shared(limits);
    made.checkpoints = checkpoints;
    made.hpas = hpas;
    return made;
  }

  /// As the webhook would size it.
  kube::Pod new_pod() const {
    if (vpa.spec.mode() == kube::UpdateMode::off) return pod_template;
    const auto seen = view();
    const auto size = size_pod(pod_template, vpa.spec, vpa.recommendation(), limits,
                               sizing::FloorFinder{seen, now}.for_new_pod(pod_template));
    auto pod = with_changes(pod_template, size.changes());
    for (std::size_t index = 0; auto& container : pod.containers.edit())
      container.original = kube::allocations_of(pod_template.containers[index++].spec);
    return pod;
  }

  void scale_to(std::size_t replicas) {
    if (replicas <= pods.size()) {
      pods.resize(replicas);
      return;
    }
    auto pod = new_pod();
    pod.started = pod.ready_since = pod.meta.created = now;
    while (pods.size() < replicas) {
      pod.meta.key = {vpa.meta.key.ns, Name{fmt::format("web-{}", ++last_pod)}};
      pods.push_back(shared(pod));
    }
  }

  void edit_pod(std::size_t index, const std::function<void(kube::Pod&)>& change) {
    auto pod = *pods.at(index);
    change(pod);
    pods[index] = shared(std::move(pod));
  }

  std::vector<sizing::Sample> samples_of(const Demand& demand) const {
    const auto ready =
        std::ranges::count_if(pods, [](const auto& pod) { return pod->ready_since.has_value(); });
    std::vector<sizing::Sample> samples;
    for (const auto& pod : pods) {
      for (std::size_t index = 0; pod->ready_since && index < demand.size(); ++index) {
        const auto& container = pod->containers[index];
        const auto share = (demand[index].value + ready / 2) / ready;
        samples.push_back({sizing::id_of(*pod),
                           container.name,
                           now,
                           {Amount{share}, memory_used},
                           {},
                           vpa.spec.sizes(container)});
      }
    }
    return samples;
  }

  /// The recommender takes the samples, and writes the status.
  void take(std::span<const sizing::Sample> samples, std::span<const sizing::Oom> ooms = {}) {
    recommender->observe(shared(view()), ooms, now);
    recommender->add_samples(samples, now);
    auto outcome = recommender->recommend();
    recommender->decide_on_decreases(outcome, false, {}, now);
    vpa.status =
        with_part(vpa.status, recommender->status_part(std::move(outcome), {}, false), now);
  }

  void read(const Demand& demand, int times = 3) {
    for (int count = 0; count < times; ++count) {
      now += interval;
      take(samples_of(demand));
    }
  }

  /// Resizes the pods that are due. Returns whether the CPU request of one has changed.
  bool update() {
    const auto seen = view();
    const sizing::FloorFinder finder{seen, now};
    const sizing::UpdateRules updates;
    bool has_changed = false;
    for (auto& pod : pods) {
      const auto size =
          size_pod(*pod, vpa.spec, vpa.recommendation(), limits, finder.for_running_pod(*pod));
      const auto due = due_from(need_of(*pod, size, vpa.spec, updates, now), *pod, updates);
      if (!due || *due > now) continue;
      auto resized = with_changes(*pod, size.changes());
      for (std::size_t index = 0; auto& container : resized.containers.edit())
        container.original = kube::allocations_of(pod_template.containers[index++].spec);
      has_changed |= cpu_of(resized) != cpu_of(*pod);
      pod = shared(std::move(resized));
    }
    return has_changed;
  }

  static Amount cpu_of(const kube::Pod& pod) {
    return kube::amount_in(pod.containers[0].spec.requests, Resource::cpu);
  }

  Amount reserved() const {
    Amount sum;
    for (const auto& pod : pods) sum.value += cpu_of(*pod).value;
    return sum;
  }

  /// What Kubernetes does for the first HPA's first metric, which is on CPU utilization.
  void run_hpa(Amount demand) {
    const auto& spec = hpas.at(0).hpa->spec;
    const auto utilization = 100 * demand.value / reserved().value;
    const auto ratio = static_cast<double>(utilization) / spec.metrics.at(0).utilization_percent;
    if (std::abs(ratio - 1) <= 0.1) return;
    const auto wanted = std::ceil(ratio * static_cast<double>(pods.size()));
    scale_to(
        static_cast<std::size_t>(std::clamp<double>(wanted, spec.min_replicas, spec.max_replicas)));
  }

  /// The checkpoints go through their text.
  void save() {
    const auto writes = recommender->take_writes(now);
    if (!writes.empty()) checkpoints.clear();
    for (const auto& write : writes)
      checkpoints.push_back(checkpoint_from(checkpoint_text(write.container, *write.history)));
  }

  void fail_over() {
    save();
    recommender.emplace(rules);
    take({});
  }

  /// `REASON: MESSAGE`, or empty.
  std::string said(sizing::ConditionType type = "SizedForHpa") const {
    const auto* const found = find_condition(vpa.status, type);
    return found ? fmt::format("{}: {}", found->reason, found->message) : "";
  }
};

}  // namespace plumb::objects
