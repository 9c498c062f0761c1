#pragma once

#include <memory>

#include "tests/bench/usage_feed.hpp"

namespace plumb::bench {

using sandbox::AuditEntry;
using sandbox::Path;

/// An API server that has the fleet and its usage.
class Cluster {
 public:
  struct Access {
    Path kubeconfig;
    /// As in the entries of `requests`.
    std::string credential;
  };

  virtual ~Cluster() = default;

  virtual const sandbox::Client& admin() const = 0;
  virtual Path admin_kubeconfig() = 0;

  /// For one process, as a service account of kube-system.
  virtual Access admit(const std::string& account) = 0;

  /// Of the processes that were admitted.
  virtual std::vector<AuditEntry> requests(const sandbox::AuditLog::Filter& wanted) = 0;
};

/// The real API server.
class RealCluster final : public Cluster {
 public:
  RealCluster(sandbox::ControlPlane& control_plane, const Fleet& fleet, UsageFeed& usage);

  /// Puts every object of the fleet back as it was at first, for a program that knows no policies.
  /// Removes the Leases and the webhook of the program before.
  void reset() const;

  const sandbox::Client& admin() const override { return control_plane_.admin(); }
  Path admin_kubeconfig() override { return control_plane_.admin_kubeconfig(); }
  Access admit(const std::string& account) override;
  std::vector<AuditEntry> requests(const sandbox::AuditLog::Filter& wanted) override {
    return control_plane_.audit().entries(wanted);
  }

 private:
  void write_all(const kube::Kind& kind) const;

  sandbox::ControlPlane& control_plane_;
  const Fleet& fleet_;
  std::unique_ptr<listeners::HttpServer> metrics_server_;
  int admitted_ = 0;
};

/// For a fleet that the real API server has no room for. It speaks HTTP/1.1 and JSON, validates
/// nothing, and its watches carry only what is written while they are open.
std::unique_ptr<Cluster> start_stand_in(const sandbox::Scratch& scratch, const Fleet& fleet,
                                        UsageFeed& usage);

}  // namespace plumb::bench
