#pragma once

#include "tests/sandbox/simulated/pod_state.hpp"

// Evictions by a simulated kubelet whose node is short of memory.
namespace plumb::sandbox {

/// If the pods and the system use more than is allocatable, the pod furthest above its request.
PodState* choose_pressure_victim(const SimulatedNode& node, const Residents& residents);

/// Marks the pod to be stopped, and returns the event that says why.
Document evict_for_memory(PodState& state, Time now);

}  // namespace plumb::sandbox
