#pragma once

#include "tests/sandbox/simulated/pod_state.hpp"

// The two halves of a resize on a simulated node: allocating it, and putting it into force.
namespace plumb::sandbox {

/// Allocates what the spec asks for, or says why not. The answer to a refused spec stands for a
/// second after the next spec has come.
void answer_resize(PodState& state, const SimulatedNode& node, const Residents& residents,
                   Time now);

/// Whether a container runs with other resources than are allocated. One that does not run is not
/// resized, so a resize that finds none running never reaches the pod's cgroup.
bool awaits_actuation(const PodState& state);

/// Changes the cgroups, or gives the resize's condition the reason `Error`. A container that has to
/// restart for it is left `Exited`.
void actuate_resize(PodState& state, Time now);

}  // namespace plumb::sandbox
