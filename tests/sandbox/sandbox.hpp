#pragma once

#include <vector>

#include "tests/sandbox/control_plane.hpp"
#include "tests/sandbox/metrics_server.hpp"
#include "tests/sandbox/relay.hpp"
#include "tests/sandbox/simulated/simulated_nodes.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {

struct SandboxOptions {
  std::vector<Path> manifests{source_path("deploy/crds"), source_path("deploy/rbac")};
  NodeKind node_kind = NodeKind::simulated;
  /// Of simulated nodes.
  NodeOptions nodes;
};

/// A cluster on loopback, ready for a `Replica` of Plumb. The control plane is real; the nodes
/// and the usage are simulated.
struct Sandbox {
  explicit Sandbox(const SandboxOptions& options = {})
      : nodes(std::make_unique<SimulatedNodes>(admin(), pods, options.nodes)),
        metrics(control_plane, pods, *nodes) {
    control_plane.apply(options.manifests);
  }

  const Client& admin() const { return control_plane.admin(); }

  Scratch scratch;
  ControlPlane control_plane{scratch};
  PodMirror pods{admin()};
  std::unique_ptr<Nodes> nodes;
  MetricsServer metrics;

  /// Every replica serves its webhook with this authority's files, behind this one port.
  Authority webhook_authority{scratch, "webhook"};
  Relay webhook_service;
};

}  // namespace plumb::sandbox
