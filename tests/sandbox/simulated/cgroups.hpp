#pragma once

#include <functional>

#include "tests/sandbox/simulated/pod_state.hpp"

// The kernel's part in a simulated node.
namespace plumb::sandbox {

/// What the pod's cgroup should be, for the resources that are allocated.
Cgroup allocated_cgroup(const PodState& state);

/// Where the container has no limit of its own, it gets the pod's.
Cgroup container_cgroup(const PodState& state, const kube::Requirements& resources);

/// Zero unless it is alive.
Amount working_set(const PodState& state, const ContainerState& container);

/// `memory.current`: the working set, and as much page cache as the limit has room for.
Amount memory_current(const PodState& state, const ContainerState& container);

/// Kills each container that uses more than its limit, and then the largest until the rest fit the
/// pod's. No resize is quick enough to save one, though its run is said to last at least a second.
void kill_greedy_containers(PodState& state, Time now);

/// Of the containers that are alive. One that is throttled reads as using its limit.
std::map<Name, kube::ResourceList> measure_usage(
    const PodState& state, const std::function<std::int64_t()>& count_ready_pods);

}  // namespace plumb::sandbox
