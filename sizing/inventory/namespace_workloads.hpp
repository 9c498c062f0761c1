#pragma once

#include "kube/api/namespace.hpp"
#include "kube/api/sizing_policy.hpp"
#include "kube/api/workload.hpp"

namespace plumb::sizing {

/// What policies need to know of one namespace, as the caches have it.
struct NamespaceWorkloads {
  struct Entry {
    /// It has no built-in controller, unless it got one after its VPA.
    kube::WorkloadPtr workload;
    /// The VPA that a policy has given it, if any.
    kube::VpaPtr from_policy;
    /// Another VPA on the workload or on an owner, or one that has taken the name.
    kube::VpaPtr hand_written;
    /// Set only while it has no VPA.
    bool has_oom_killed_pod = false;
  };

  Name name;
  /// Null if the cache does not have it.
  kube::NamespacePtr object;
  std::vector<Entry> entries;
  /// Policies' VPAs that have neither a workload nor an owner reference, so that the garbage
  /// collector leaves them.
  std::vector<kube::VpaPtr> orphans;
};

}  // namespace plumb::sizing
