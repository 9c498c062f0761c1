#pragma once

#include "tests/sandbox/simulated/pod_state.hpp"

// A simulated kubelet's work on one pod. It writes in the order of a real one of version 1.34, and
// has its faults, but its delays are shorter.
namespace plumb::sandbox {

PodState admit_pod(PodPtr pod, Time now);

struct Sync {
  /// If it differs from what has been written.
  std::optional<Document> status;
  std::vector<Document> events;
  /// When there may be more to do, if the pod does not change first.
  std::optional<Time> look_again;
};

/// Reports what it finds, and then acts on it. So a status is always one step behind: the one that
/// tells of a kill is written when the restart has begun.
Sync sync_pod(PodState& state, const SimulatedNode& node, const Residents& residents, Time now);

}  // namespace plumb::sandbox
