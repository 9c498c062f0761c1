#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "tests/sandbox/audit_log.hpp"
#include "tests/sandbox/authority.hpp"
#include "tests/sandbox/client.hpp"
#include "tests/sandbox/kubeconfig.hpp"
#include "tests/sandbox/node_kind.hpp"
#include "tests/sandbox/port.hpp"
#include "tests/sandbox/process.hpp"
#include "tests/sandbox/token_reviewer.hpp"

namespace plumb::sandbox {

/// Where the real node and its pods find the API server, on port 443. It exists only inside QEMU.
inline constexpr std::string_view api_address_in_guest = "10.0.2.100";

enum class HpaController : std::uint8_t {
  off,
  /// With Kubernetes' defaults.
  on,
  /// It decides every second, counts a pod as soon as it is Ready, and scales in after 5 s.
  quick,
};

/// A real etcd, API server, controller manager and scheduler on loopback, ready once constructed.
class ControlPlane {
 public:
  /// For simulated nodes it does without the plugins and controllers that only a kubelet needs.
  explicit ControlPlane(const Scratch& scratch, NodeKind node_kind = NodeKind::simulated,
                        HpaController hpa_controller = HpaController::off);

  NodeKind node_kind() const { return node_kind_; }

  /// The 29 of Kubernetes 1.29.4. It is known before any control plane has started.
  static int minor_version();

  /// Has every right, and is left out of the audit log.
  const Client& admin() const { return admin_; }
  const Path& admin_kubeconfig() const { return admin_kubeconfig_; }
  /// `port` is that of any server whose certificate is from `authority`.
  kube::Endpoint admin_endpoint(const Port& port) const;

  const Port& port() const { return api_port_; }
  const Port& etcd_port() const { return etcd_port_; }
  const Authority& authority() const { return authority_; }
  AuditLog& audit() { return audit_; }

  /// Runs kubectl as the admin.
  void kubectl(std::vector<std::string> arguments) const;

  /// Applies a manifest, or a folder of them, and waits until every CRD is served.
  void apply(const std::vector<Path>& manifests) const;

  /// A new token for a service account in kube-system.
  Identity issue_identity(const std::string& account) const;

  /// `port` is the API server's, or that of a relay to it.
  Path write_kubeconfig(const std::string& name, const Identity& identity, const Port& port) const;

  /// Stopping is a crash. The data and the port stay, and starting waits until it serves.
  void stop_etcd() { etcd_.reset(); }
  void start_etcd();
  void stop_api_server() { api_server_.reset(); }
  void start_api_server();
  void stop_controllers() {
    controller_manager_.reset();
    scheduler_.reset();
  }

 private:
  Launch launch(const std::string& program, std::vector<std::string> arguments) const;
  std::vector<std::string> api_server_arguments() const;
  std::vector<std::string> arguments_for_real_node() const;
  void start_controller_manager(HpaController hpa_controller);
  void start_scheduler();

  const Scratch& scratch_;
  NodeKind node_kind_;
  Authority authority_;
  /// Signs the certificate with which the API server calls an aggregated one.
  Authority proxy_authority_;
  kube::PemPair admin_pair_;
  mutable TokenReviewer tokens_;
  Port etcd_port_;
  Port etcd_peer_port_;
  Port api_port_;
  Client admin_;
  Path admin_kubeconfig_;
  AuditLog audit_;
  mutable std::atomic<int> kubectl_runs_ = 0;

  std::optional<Process> etcd_;
  std::optional<Process> api_server_;
  std::optional<Process> controller_manager_;
  std::optional<Process> scheduler_;
};

}  // namespace plumb::sandbox
