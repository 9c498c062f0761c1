#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "kube/base/time.hpp"
#include "tests/sandbox/files.hpp"

namespace plumb::sandbox {

/// A request by a service account, as the API server recorded it.
struct AuditEntry {
  Time received;
  /// As in `Identity`. For a real pod, the UID of its service account.
  std::string credential;
  /// As RBAC names it: `list`, `watch`, `create`, `patch`...
  std::string verb;
  std::string group;
  /// With its subresource: `pods/eviction`.
  std::string resource;
  std::string ns;
  std::string name;
  int status = 0;
  bool is_dry_run = false;

  bool succeeded() const { return status >= 200 && status < 300; }
  bool is_write() const { return verb != "get" && verb != "list" && verb != "watch"; }
  bool is_usage_read() const { return group == "metrics.k8s.io"; }

  /// A write that only the holder of the Lease may make.
  bool is_leader_write() const {
    return is_write() &&
           (group == "autoscaling.k8s.io" || group.empty() || group == "events.k8s.io");
  }
};

/// An independent record of who did what. An entry may appear a moment after its effect. Safe
/// between threads.
class AuditLog {
 public:
  using Filter = std::function<bool(const AuditEntry&)>;

  explicit AuditLog(Path file) : reader_(std::move(file)) {}

  /// In the order in which they were answered.
  std::vector<AuditEntry> entries(const Filter& wanted);

 private:
  std::mutex mutex_;
  LineReader reader_;
  std::vector<AuditEntry> entries_;
};

}  // namespace plumb::sandbox
