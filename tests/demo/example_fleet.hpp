#pragma once

#include "tests/sandbox/prometheus/server.hpp"
#include "tests/sandbox/sandbox.hpp"

namespace plumb::demo {

/// The nodes that the fleet needs.
inline constexpr int nodes_for_example_fleet = 4;

/// Deploys the workloads of three teams, without VPAs, and gives Prometheus a week of their past.
void deploy_example_fleet(sandbox::Sandbox& cluster, const sandbox::Prometheus& prometheus);

}  // namespace plumb::demo
