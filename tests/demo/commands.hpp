#pragma once

#include "tests/sandbox/node_kind.hpp"

namespace plumb::demo {

/// Tells how Plumb resizes the hamster, outlives its leader and rolls back a trial. Throws if a
/// step fails.
void show_demo();

/// Tells how Plumb ends the OOM kills of one real process and the throttling of another. Throws if
/// a step fails.
void show_real_node_demo();

/// Keeps a cluster with an example and two replicas of Plumb running, until it is interrupted.
/// `has_prometheus` adds workloads without VPAs, and a Prometheus with a week of their past.
void keep_cluster_up(sandbox::NodeKind node_kind, bool has_prometheus);

}  // namespace plumb::demo
