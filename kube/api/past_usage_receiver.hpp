#pragma once

#include <span>

#include "kube/api/prometheus.hpp"

namespace plumb::kube {

/// Which pods of a namespace to read the past of.
struct NamespaceToRead {
  Name name;
  /// About how many containers run there, to judge the size of a query.
  std::int64_t containers = 0;
  /// How the names of the pods begin. Empty for all pods.
  std::vector<std::string> pod_prefixes;
};

/// One resource of one container, at steps of equal length. Some steps may be missing.
struct UsageSeries {
  ObjectKey pod;
  Name container;
  Resource resource = Resource::cpu;
  /// In cores or bytes.
  std::span<const Point> points;
  Duration step;
};

/// Takes the past of some namespaces as it arrives. Owners and labels come before usage. A query
/// may be repeated, so anything may come twice.
class PastUsageReceiver {
 public:
  virtual ~PastUsageReceiver() = default;

  /// Neither has a group. `owner` is empty for an object without a controller.
  virtual void add_owner(const Name& ns, const ObjectRef& child, const ObjectRef& owner) = 0;
  /// The keys are in Prometheus' spelling.
  virtual void add_labels(const ObjectKey& pod, StringMap labels, Time last_seen) = 0;
  /// False if the series belongs to no container that is wanted.
  virtual bool add_usage(const UsageSeries& series) = 0;
  /// Nothing more will come for the namespace.
  virtual void finish(const Name& ns) = 0;
};

}  // namespace plumb::kube
