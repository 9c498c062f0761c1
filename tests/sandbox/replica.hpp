#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/sandbox/sandbox.hpp"

namespace plumb::sandbox {

enum class Command : std::uint8_t { run, recommender, updater, admission_controller };

/// Values by name, without the dashes.
using Flags = std::map<std::string, std::string>;

struct ReplicaOptions {
  Command command = Command::run;
  /// These win over the sandbox's own, which have intervals of 1 s and a lease of 4 s.
  Flags flags;
  /// A service account in kube-system. If empty, the one that `deploy/rbac` has for the command.
  std::string account;
  /// If set, the replica reaches the API server only through this.
  const Relay* network = nullptr;
  /// Leaves the intervals and the lease at Plumb's defaults.
  bool default_timing = false;
  Path program = PLUMB_PROGRAM;
  std::map<std::string, std::string> environment;
  /// Leaves `--min-history` and `--trial-duration` at Plumb's defaults. Otherwise they are 0s.
  bool waits_to_decrease = false;
};

/// The sum of the series in `/metrics` that have this name and, if given, a label such as
/// `applied="true"`.
double read_metric(const Client& server, std::string_view name, std::string_view label = {});

/// One process of Plumb, with a token of its own and every listener on loopback.
class Replica {
 public:
  /// Returns at once, without waiting for Plumb to come up.
  Replica(Sandbox& sandbox, const ReplicaOptions& options);
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;
  ~Replica();

  const Process& process() const { return process_; }
  const std::string& credential() const { return identity_.credential; }
  const Path& log_file() const { return log_file_; }
  const Port& webhook_port() const { return webhook_port_; }
  std::string debug_address() const { return debug_port_.address(); }

  /// What it has logged with this `event`.
  std::vector<Document> events(std::string_view event) const;

  /// The warnings and errors that it has logged, as they were written.
  std::vector<std::string> complaints() const;

  /// Its name in a Lease. Waits until it has said so.
  std::string election_identity() const;

  /// What it has asked of the API server.
  std::vector<AuditEntry> requests(const AuditLog::Filter& wanted) const;

  /// From the listener at `--address`.
  kube::Response get(const std::string& path) const { return probe_.send({.path = path}); }

  double metric(std::string_view name, std::string_view label = {}) const {
    return read_metric(probe_, name, label);
  }

 private:
  Launch launch(const ReplicaOptions& options) const;
  Flags webhook_flags() const;

  Sandbox& sandbox_;
  Port port_;
  Port webhook_port_;
  Port debug_port_;
  Identity identity_;
  Path log_file_;
  Client probe_;
  Process process_;
};

/// Who holds a Lease in kube-system. Empty if nobody does.
std::string lease_holder(const Sandbox& sandbox, std::string_view lease);

/// Waits until the API server really calls the webhook of `replica` or of another.
void await_webhook(const Sandbox& sandbox, const Replica& replica);

}  // namespace plumb::sandbox
