#pragma once

#include "kube/api/kinds.hpp"
#include "kube/base/boxed.hpp"

namespace plumb::kube {

class Json;

/// The fields that only a StatefulSet has.
struct Ordinals {
  std::int64_t first = 0;
  /// A pod is created only while all of lower ordinals are available.
  bool is_ordered_ready = true;
  /// Pods below this ordinal are created with `current_revision`.
  std::int64_t partition = 0;
  Name current_revision;

  bool operator==(const Ordinals&) const = default;
};

/// How a built-in owner creates its pods, and when it counts them as available.
struct PodPolicy {
  std::chrono::seconds min_ready{};
  /// What new pods get: a StatefulSet's `updateRevision`, the generation of a DaemonSet's template,
  /// or a ReplicaSet's number among its siblings. Empty if it states none.
  Name revision;
  Boxed<Ordinals> ordinals;
  /// A DaemonSet's pods on nodes for which it would create none.
  std::int64_t misscheduled_pods = 0;
  /// The controller has not yet computed the revision of the current spec.
  bool is_unobserved = false;
  /// A DaemonSet says that every pod has its template.
  bool is_fully_updated = false;
  /// Two of its pods cannot share a node, because of a host port or required anti-affinity.
  bool pods_exclude_each_other = false;
  /// A persistent volume or a rule about other pods may tie a pod to its current node.
  bool may_need_same_node = false;

  bool operator==(const PodPolicy&) const = default;
};

/// Throws `DecodeError`.
PodPolicy decode_pod_policy(const Kind& kind, const Json& object);

}  // namespace plumb::kube
