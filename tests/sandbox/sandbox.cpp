#include "tests/sandbox/sandbox.hpp"

#include "tests/sandbox/real/real_node.hpp"

namespace plumb::sandbox {
namespace {

std::unique_ptr<Nodes> start_nodes(const SandboxOptions& options, const Scratch& scratch,
                                   const ControlPlane& control_plane, PodMirror& pods) {
  if (options.node_kind == NodeKind::real) {
    return std::make_unique<RealNode>(scratch, control_plane, options.images);
  }
  return std::make_unique<SimulatedNodes>(control_plane.admin(), pods, options.nodes);
}

}  // namespace

Sandbox::Sandbox(const SandboxOptions& options)
    : node_kind(options.node_kind),
      control_plane(scratch, node_kind, options.hpa_controller),
      nodes(start_nodes(options, scratch, control_plane, pods)),
      metrics(scratch, control_plane, pods, *nodes) {
  if (!options.manifests.empty()) control_plane.apply(options.manifests);
}

}  // namespace plumb::sandbox
