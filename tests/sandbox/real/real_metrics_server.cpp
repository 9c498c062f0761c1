#include "tests/sandbox/real/real_metrics_server.hpp"

#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

std::vector<std::string> metrics_server_arguments(const ControlPlane& control_plane,
                                                  const Port& port) {
  const auto kubeconfig = control_plane.admin_kubeconfig().string();
  const auto& authority = control_plane.authority();
  return {"--kubeconfig=" + kubeconfig, "--authentication-kubeconfig=" + kubeconfig,
          "--authorization-kubeconfig=" + kubeconfig, "--bind-address=127.0.0.1",
          fmt::format("--secure-port={}", port.number()),
          "--tls-cert-file=" + authority.serving().certificate,
          "--tls-private-key-file=" + authority.serving().key,
          "--kubelet-certificate-authority=" + authority.certificate_file().string(),
          "--kubelet-preferred-address-types=Hostname", "--kubelet-use-node-status-port",
          // The least that it accepts.
          "--metric-resolution=10s", "--kubelet-request-timeout=9s"};
}

}  // namespace

RealMetricsServer::RealMetricsServer(const Path& program, const Scratch& scratch,
                                     const ControlPlane& control_plane)
    : process_({.program = program,
                .arguments = metrics_server_arguments(control_plane, port_),
                .output = scratch / "metrics-server.log"}) {
  const Client probe{control_plane.admin_endpoint(port_)};
  wait_until("metrics-server is alive", [&] {
    process_.expect_running();
    return probe.send({.path = "/livez", .timeout = 5s}).ok();
  });
}

}  // namespace plumb::sandbox
