#include "sizing/inventory/input_checks.hpp"

#include "kube/base/readable.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/base/clock_tolerance.hpp"

namespace plumb::sizing {
namespace {

enum class Excess : std::uint8_t { none, over_limit, over_node };

/// A sample may straddle a resize, so the larger limit counts, and twice that.
Excess excess_of(Resource resource, Amount used, const kube::Pod& pod, const Name& container_name,
                 const kube::Node* node) {
  Amount capacity;
  if (node) capacity = resource == Resource::cpu ? node->cpu_capacity : node->memory_capacity;
  if (used > (capacity > Amount{} ? capacity : largest_machine[resource])) return Excess::over_node;
  const auto* const container = pod.find(container_name);
  if (!container) return Excess::none;
  auto asked = kube::amount_in(container->spec.limits, resource);
  auto in_force = kube::amount_in(container->current().limits, resource);
  if (asked == Amount{} && pod.pod_level)
    asked = in_force = kube::amount_in(pod.pod_level->limits, resource);
  const bool is_limited = asked > Amount{} && in_force > Amount{};
  return is_limited && used.value > 2 * Int128{std::max(asked, in_force).value} ? Excess::over_limit
                                                                                : Excess::none;
}

std::string describe(Excess excess, Resource resource, Amount used, const Name& container) {
  return fmt::format("container {} is said to use {} of {}, which is more than {}", container,
                     kube::readable(resource, used), name_of(resource),
                     excess == Excess::over_node ? "its node has" : "twice its limit");
}

bool has_future_time(const kube::Pod& pod, Time now) {
  auto newest = std::max({pod.started, pod.ready_since, pod.succeeded_at, pod.unschedulable_since,
                          std::optional{pod.resize_since}});
  for (const auto& container : pod.containers) {
    if (container.oom_kill) newest = std::max(*newest, container.oom_kill->finished);
  }
  return is_in_future(*newest, now);
}

}  // namespace

void InputChecks::note(Fault fault, const kube::ObjectKey& pod, std::string detail) {
  ++faults_.try_emplace(fault, Tally{0, pod, std::move(detail)}).first->second.count;
}

bool InputChecks::rejects(std::string_view input, const kube::ObjectKey& pod, Time time, Time now) {
  if (!is_in_future(time, now)) return false;
  note({input, "future_time"}, pod,
       fmt::format("it is dated {}, and this machine's clock says {}", kube::format_time(time),
                   kube::format_time(now)));
  return true;
}

kube::PodPtr InputChecks::check_pod(const kube::PodPtr& pod, Time now) {
  if (!has_future_time(*pod, now)) return pod;
  auto checked = *pod;
  const auto& key = pod->meta.key;
  for (auto* time : {&checked.started, &checked.ready_since, &checked.succeeded_at,
                     &checked.unschedulable_since}) {
    if (*time && rejects("pod_status", key, **time, now)) *time = now;
  }
  if (rejects("pod_status", key, checked.resize_since, now)) checked.resize_since = now;
  for (auto& container : checked.containers.edit()) {
    if (container.oom_kill && rejects("oom_kill", key, container.oom_kill->finished, now))
      container.oom_kill.reset();
  }
  return std::make_shared<const kube::Pod>(std::move(checked));
}

kube::PressureEvictionPtr InputChecks::check_eviction(kube::PressureEviction eviction,
                                                      const Inventory& inventory, Time now) {
  const auto* const pod = inventory.find_pod(eviction.pod);
  std::erase_if(eviction.offending_containers, [&](const auto& offender) {
    if (rejects("oom_kill", eviction.pod, eviction.meta.created, now)) return true;
    const auto& [container, used] = offender;
    const auto excess =
        pod ? excess_of(Resource::memory, used, *pod, container, inventory.find_node(pod->node))
            : Excess::none;
    if (excess == Excess::none) return false;
    note({"oom_kill", "impossible_amount"}, eviction.pod,
         describe(excess, Resource::memory, used, container));
    return true;
  });
  return std::make_shared<const kube::PressureEviction>(std::move(eviction));
}

kube::Change InputChecks::check(kube::Change change, const Inventory& inventory, Time now) {
  if (change.deleted) return change;
  if (auto* const pod = std::get_if<kube::PodPtr>(&change.object)) *pod = check_pod(*pod, now);
  if (auto* const eviction = std::get_if<kube::PressureEvictionPtr>(&change.object))
    *eviction = check_eviction(**eviction, inventory, now);
  return change;
}

void InputChecks::check_amounts(kube::ContainerUsage& sample, const kube::Pod& pod,
                                const kube::Node* node,
                                const std::map<ContainerKey, Time>& over_before) {
  for (const auto resource : all_resources) {
    auto& used = sample.used[resource];
    if (!used) continue;
    const auto excess = excess_of(resource, *used, pod, sample.container, node);
    if (excess == Excess::none) continue;
    if (resource == Resource::cpu && excess == Excess::over_limit) {
      const ContainerKey key{sample.pod, sample.container};
      const auto earlier = over_before.find(key);
      const auto since = earlier == over_before.end() ? sample.at : earlier->second;
      over_cpu_limit_[key] = since;
      if (sample.at > since) continue;
    }
    note({"sample", "impossible_amount"}, sample.pod,
         describe(excess, resource, *used, sample.container));
    used.reset();
  }
}

void InputChecks::check(std::vector<kube::ContainerUsage>& usage, const Inventory& inventory,
                        Time now) {
  std::erase_if(usage, [&](const kube::ContainerUsage& sample) {
    return rejects("sample", sample.pod, sample.at, now);
  });
  const auto over_before = std::exchange(over_cpu_limit_, {});
  const kube::Pod* pod = nullptr;
  const kube::Node* node = nullptr;
  for (auto& sample : usage) {
    if (!pod || pod->meta.key != sample.pod) {
      pod = inventory.find_pod(sample.pod);
      node = pod ? inventory.find_node(pod->node) : nullptr;
    }
    if (pod) check_amounts(sample, *pod, node, over_before);
  }
}

}  // namespace plumb::sizing
