#pragma once

#include <vector>

#include "tests/sandbox/control_plane.hpp"
#include "tests/sandbox/metrics_server.hpp"
#include "tests/sandbox/real/image.hpp"
#include "tests/sandbox/relay.hpp"
#include "tests/sandbox/simulated/simulated_nodes.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {

struct SandboxOptions {
  std::vector<Path> manifests{source_path("deploy/crds"), source_path("deploy/rbac"),
                              source_path("deploy/rbac/optional/startup-boost.yaml")};
  NodeKind node_kind = NodeKind::simulated;
  /// Of simulated nodes.
  NodeOptions nodes;
  /// What the real node has besides the load program's.
  std::vector<Image> images;
  HpaController hpa_controller = HpaController::off;
};

/// A cluster on loopback, ready for a `Replica` of Plumb. The control plane is real; the nodes
/// are simulated, or one is real.
struct Sandbox {
  explicit Sandbox(const SandboxOptions& options = {});

  const Client& admin() const { return control_plane.admin(); }

  NodeKind node_kind;
  Scratch scratch;
  ControlPlane control_plane;
  PodMirror pods{admin()};
  std::unique_ptr<Nodes> nodes;
  MetricsServer metrics;

  /// Every replica serves its webhook with this authority's files, behind this one port.
  Authority webhook_authority{scratch, "webhook"};
  Relay webhook_service;
};

}  // namespace plumb::sandbox
