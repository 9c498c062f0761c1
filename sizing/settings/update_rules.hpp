#pragma once

#include "kube/base/quantity.hpp"
#include "kube/base/time.hpp"

namespace plumb::sizing {

/// Whether a pod that finds no room gets a new node.
enum class NodesOnDemand : std::uint8_t {
  detect,
  yes,
  no,
  /// Upstream's updater may not read the cluster autoscaler's status. Full nodes then block no
  /// eviction, but cordons and taints do.
  unknown,
};

/// When a running pod is given a new size, and how many at a time.
struct UpdateRules {
  /// A pod within its bounds is updated only at this age, and for this relative change.
  Duration lifetime_threshold = 12h;
  double update_threshold = 0.1;
  /// A container that is OOM-killed sooner than this after its start is updated at once.
  Duration quick_oom_threshold = 10min;

  std::int64_t min_replicas = 2;
  /// The fraction of a group that may be unavailable. One pod is always allowed.
  double tolerance = 0.5;
  /// Resizes that restart nothing ignore `min_replicas` and `tolerance`.
  bool resizes_skip_budget = false;
  /// If false, `min_replicas` blocks only evictions, and resizes that restart a container.
  bool minimum_holds_all_resizes = true;

  /// After these a resize counts as stuck, and the pod may be evicted instead.
  Duration deferred_timeout = 5min;
  Duration in_progress_timeout = 1h;

  NodesOnDemand nodes_on_demand = NodesOnDemand::detect;
  /// A pod that is unschedulable for this long is replaced by a pod of the previous size.
  Duration unschedulable_timeout = 10min;
  /// As in `AdmissionRules`. A replacement needs room for its boost.
  kube::Quantity max_cpu_boost;

  /// The longest wait before trying again after the API server has refused an update.
  Duration longest_retry = 1min;
};

}  // namespace plumb::sizing
