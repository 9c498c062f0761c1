#pragma once

#include <vector>

#include "kube/api/pod_patch.hpp"
#include "sizing/update/hold.hpp"
#include "sizing/update/need.hpp"
#include "sizing/update/resize_changes.hpp"

namespace plumb::sizing {

/// Evictions and in-place resizes have separate back-offs.
enum class UpdateMethod : std::uint8_t { eviction, in_place };

/// Something to do to one pod.
struct Action {
  UpdateMethod method = UpdateMethod::eviction;
  kube::PodPtr pod;
  Need need;
  /// The size that the pod, or its replacement, should get.
  std::vector<kube::ContainerChange> changes;
  /// Boost annotations to remove afterwards. Only the end of a boost has any.
  std::vector<Name> ended_boosts;
  /// Containers that keep their boosted CPU although their boost has ended; see `Unboost`.
  std::vector<Name> still_boosted;
  /// For a resize that leaves out what cannot be applied now: the size to send afterwards.
  std::vector<kube::ContainerChange> withheld;
  /// The resize is by one byte or millicore, only to make the kubelet update the pod's cgroup.
  bool confirms_limit = false;
  /// Whether another update mode would use the other method if this one is refused.
  bool other_mode_would_help = false;
  /// For an eviction in a mode that prefers a resize: why the pod cannot be resized.
  Name why_not_resized;
  /// For a restart: a dry run of an eviction must first show that no PodDisruptionBudget forbids
  /// it.
  bool asks_budget_first = false;
  /// The pod, or its replacement, takes a place in a trial.
  bool joins_trial = false;
  /// The pod waits for a rescue, which is no reason to evict it.
  bool must_stay = false;
  /// A container that uses more than the pod's replacement would get. Empty if there is none.
  Name above_replacement;
  /// Set if only a replacement gives the pod what it needs, because of its heap.
  std::optional<holds::AwaitingRestart> stale_heap;

  bool disrupts() const {
    return method == UpdateMethod::eviction || restarts_a_container(*pod, changes);
  }
};

/// The API server's answer to an action.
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
  /// An overloaded server is tried again soon. A PodDisruptionBudget or RBAC changes slowly.
  bool is_transient = false;
  /// The shortest wait that the server asked for.
  Duration retry_after{};
  /// RBAC refused it, as it also does for a moment while roles are replaced or loaded.
  bool lacks_permission = false;
  /// Of the pod after a resize that was accepted.
  std::int64_t generation = 0;
};

}  // namespace plumb::sizing
