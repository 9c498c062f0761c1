#include "tests/sandbox/simulated/cgroups.hpp"

#include <algorithm>

namespace plumb::sandbox {
namespace {

Cgroup cgroup_with(const kube::ResourceList& limits) {
  constexpr std::int64_t page = 4096;
  Cgroup cgroup;
  for (const auto resource : all_resources) {
    if (limits[resource]) cgroup.limits[resource] = kube::amount_in(limits, resource);
  }
  if (auto& memory = cgroup.limits.memory) memory->value -= memory->value % page;
  return cgroup;
}

/// Nothing unless every container has a limit.
std::optional<kube::Quantity> sum_of_limits(const PodState& state, Resource resource) {
  Amount sum;
  Amount largest_init;
  for (const auto& container : state.containers) {
    if (!container.allocated.limits[resource]) return std::nullopt;
    const auto limit = kube::amount_in(container.allocated.limits, resource);
    if (container.role == kube::ContainerRole::init) {
      largest_init = std::max(largest_init, limit);
    } else {
      sum.value += limit.value;
    }
  }
  return kube::quantity_of(resource, std::max(sum, largest_init));
}

/// The lower of a running container's own limit and its pod's.
Amount limit_in_force(const PodState& state, const ContainerState& container, Resource resource) {
  constexpr Amount none{std::numeric_limits<std::int64_t>::max()};
  const auto own = container_cgroup(state, container.running()->actuated).limits[resource];
  return std::min(own.value_or(none), state.cgroup.limits[resource].value_or(none));
}

}  // namespace

Cgroup allocated_cgroup(const PodState& state) {
  auto limits = state.pod->pod_level ? state.pod->pod_level->limits : kube::ResourceList{};
  for (const auto resource : all_resources) {
    if (!limits[resource]) limits[resource] = sum_of_limits(state, resource);
  }
  return cgroup_with(limits);
}

Cgroup container_cgroup(const PodState& state, const kube::Requirements& resources) {
  auto limits = resources.limits;
  for (const auto resource : all_resources) {
    if (!limits[resource] && state.pod->pod_level) {
      limits[resource] = state.pod->pod_level->limits[resource];
    }
  }
  return cgroup_with(limits);
}

Amount working_set(const PodState& state, const ContainerState& container) {
  if (!container.is_alive()) return {};
  return kube::amount_in(state.usage_of(container).measured, Resource::memory);
}

Amount memory_current(const PodState& state, const ContainerState& container) {
  if (!container.is_alive()) return {};
  const Amount wanted{working_set(state, container).value + state.usage_of(container).cache.value};
  return std::min(wanted, limit_in_force(state, container, Resource::memory));
}

void kill_greedy_containers(PodState& state, Time now) {
  const auto used = [&](const ContainerState& container) { return working_set(state, container); };
  const auto kill = [&](ContainerState& container) {
    container.running()->killed = std::max(now, container.running()->since + 1s);
  };
  Amount total;
  for (auto& container : state.containers) {
    if (!container.is_alive()) continue;
    if (used(container) > limit_in_force(state, container, Resource::memory)) kill(container);
    total.value += used(container).value;
  }
  while (total > state.cgroup.limits.memory.value_or(total)) {
    auto& largest = *std::ranges::max_element(state.containers, {}, used);
    total.value -= used(largest).value;
    kill(largest);
  }
}

std::map<Name, kube::ResourceList> measure_usage(
    const PodState& state, const std::function<std::int64_t()>& count_ready_pods) {
  std::map<Name, kube::ResourceList> measured;
  for (const auto& container : state.containers) {
    auto used = state.usage_of(container).measured;
    if (const auto shared = state.usage_of(container).shared_cpu.value; shared > 0) {
      const auto share =
          state.pod->is_ready() ? shared / std::max<std::int64_t>(count_ready_pods(), 1) : 0;
      used.cpu =
          kube::quantity_of(Resource::cpu, {kube::amount_in(used, Resource::cpu).value + share});
    }
    if (!container.is_alive() || used == kube::ResourceList{}) continue;
    const auto limit = limit_in_force(state, container, Resource::cpu);
    if (kube::amount_in(used, Resource::cpu) > limit) {
      used.cpu = kube::quantity_of(Resource::cpu, limit);
    }
    measured[container.name] = used;
  }
  return measured;
}

}  // namespace plumb::sandbox
