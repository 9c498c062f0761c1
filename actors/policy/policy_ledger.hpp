#pragma once

#include <map>

#include "actors/policy/vpa_write.hpp"

namespace plumb::actors {

/// What the policies want in each namespace, and which of those writes are done or have failed.
class PolicyLedger {
 public:
  struct Due {
    kube::ObjectKey vpa;
    /// Its workload has an OOM-killed pod.
    bool is_urgent = false;
  };

  /// Replaces what is known of the namespace. Returns the VPAs to add to the queue of writes.
  std::vector<Due> update(const sizing::NamespaceWorkloads& workloads,
                          const sizing::PolicySet& policies, Uptime now);

  /// For a VPA that has left the queue. Null if it needs no write now.
  const VpaWrite* take_write(const kube::ObjectKey& vpa, Uptime now);

  /// The write went through, or the cache was behind. It is sent again if the cache still calls for
  /// it a little later.
  void note_sent(const VpaWrite& write, Uptime now);
  /// With `concerns_namespace`, the other writes there wait too.
  void note_refusal(const VpaWrite& write, const Name& error, bool concerns_namespace, Uptime now);

  /// The namespaces that must be read again for a write that has waited.
  std::vector<Name> take_due_namespaces(Uptime now);
  Uptime next_due() const;

  /// By policy. The installation's name is left empty.
  std::map<Name, kube::PolicyReport> reports() const;

 private:
  struct Pending {
    VpaWrite write;
    Uptime not_before;
    Duration backoff{};
    /// Empty unless the write was refused.
    Name error;
    bool is_queued = false;
    bool is_sent = false;
  };

  struct Namespace {
    std::map<Name, kube::PolicyCounts> counts;
    /// By policy.
    std::map<Name, Name> bad_annotations;
    std::unordered_map<Name, Pending> writes;
    Uptime due = Uptime::max();
  };

  Pending* find(const kube::ObjectKey& vpa);
  Pending* find(const VpaWrite& write);

  std::unordered_map<Name, Namespace> namespaces_;
};

}  // namespace plumb::actors
