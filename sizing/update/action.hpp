#pragma once

#include <vector>

#include "kube/api/pod_patch.hpp"
#include "sizing/update/hold.hpp"
#include "sizing/update/need.hpp"
#include "sizing/update/resize_changes.hpp"

namespace plumb::sizing {

/// Evictions and in-place changes are paced, and fail, apart from each other.
enum class Means : std::uint8_t { eviction, in_place };

/// Something to do to one pod.
struct Action {
  Means means = Means::eviction;
  kube::PodPtr pod;
  Need need;
  /// The size that the pod, or its replacement, should get.
  std::vector<kube::ContainerChange> changes;
  /// Boost annotations to remove afterwards. Only the end of a boost has any.
  std::vector<Name> ended_boosts;
  /// Containers that keep their boosted CPU all the same; see `Unboost`.
  std::vector<Name> stranded;
  /// For a resize that leaves out what cannot be applied now: the size to send once it is in force.
  std::vector<kube::ContainerChange> withheld;
  /// The resize changes next to nothing, and is only to make the kubelet set the pod's cgroup.
  bool confirms_limit = false;
  /// Whether another update mode would use the other means, should this one be refused.
  bool other_mode_would_help = false;
  /// For an eviction in a mode that prefers a resize: what stands in the way of that.
  Name why_not_resized;
  /// For a restart: a dry run of an eviction must first show that no PodDisruptionBudget forbids
  /// it.
  bool asks_budget_first = false;

  bool disrupts() const { return means == Means::eviction || restarts_a_container(*pod, changes); }
};

/// What the API server made of an action.
struct Outcome {
  enum class Type : std::uint8_t {
    accepted,
    /// It certainly did not happen, but may on a later try.
    postponed,
    /// This resize will never be accepted.
    refused,
    /// It may have happened, so it goes on using the budget.
    unknown,
  };

  Type type = Type::accepted;
  /// Unless accepted.
  std::optional<Hold> cause;
  /// An overloaded server is tried again soon. A budget or a missing right takes longer to change.
  bool is_passing = false;
  /// The least wait that the server asked for.
  Duration retry_after{};
  /// RBAC refused it, as it also does for a moment while roles are replaced or loaded.
  bool lacks_permission = false;
  /// Of the pod after a resize that was accepted.
  std::int64_t generation = 0;
};

}  // namespace plumb::sizing
