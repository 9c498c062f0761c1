#pragma once

#include <optional>

#include "kube/client/request.hpp"
#include "tests/sandbox/pod.hpp"

namespace plumb::sandbox {

/// All nodes are alike. Each pod is judged as if it had one to itself, but for the system's own
/// pods, so that no test can crowd out another.
struct NodeOptions {
  int count = 1;
  PerResource<Amount> allocatable{.cpu = {16'000}, .memory = {std::int64_t{64} << 30}};
  /// What the system's pods request. A resize that needs this too is deferred.
  PerResource<Amount> taken{.cpu = {100}, .memory = {std::int64_t{100} << 20}};
};

Name node_name(int index);

/// What a scheduler and a kubelet would do about a pod now.
struct Step {
  /// It has effect only on this version of the pod, or this pod.
  std::optional<kube::Request> request;
  /// When there will be more to do, if the pod does not change first.
  Time look_again = Time::max();
};

/// Decides from the pod alone, so a lost or repeated event does no harm. A container that uses
/// more memory than its limit is killed after 2 s, and lasts 2 s longer each time, up to 30 s.
Step next_step(const Pod& pod, const NodeOptions& nodes, Time now);

}  // namespace plumb::sandbox
