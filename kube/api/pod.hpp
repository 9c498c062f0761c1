#pragma once

#include <memory>
#include <vector>

#include "kube/api/heap.hpp"
#include "kube/api/metadata.hpp"
#include "kube/api/sizes.hpp"

namespace plumb::kube {

class Json;

/// Lists the containers that the webhook saw, joined by `, `.
inline constexpr std::string_view observed_containers_annotation = "vpaObservedContainers";

/// Followed by a container's name; holds its resources from before the boost.
inline constexpr std::string_view boost_annotation_prefix = "vpaCpuStartupBoost/";

inline constexpr std::string_view safe_to_evict_annotation =
    "cluster-autoscaler.kubernetes.io/safe-to-evict";
inline constexpr std::string_view do_not_disrupt_annotation = "karpenter.sh/do-not-disrupt";

enum class PodPhase : std::uint8_t { pending, running, succeeded, failed, unknown };

enum class ContainerRole : std::uint8_t {
  app,
  /// An init container that keeps running beside the others.
  sidecar,
  init,
};

/// The memory that one run of a container had.
struct MemorySize {
  Amount request;
  /// Zero if there was none.
  Amount limit;
  /// If false, the size is an upper bound.
  bool is_exact = true;

  bool operator==(const MemorySize&) const = default;
};

inline MemorySize memory_size(const Requirements& resources) {
  return {amount_in(resources.requests, Resource::memory),
          amount_in(resources.limits, Resource::memory)};
}

/// A run of a container that was OOM-killed.
struct OomKill {
  Time started;
  Time finished;
  /// The status does not record it. It is the present size until `follow_pod` has corrected it.
  MemorySize size;

  bool operator==(const OomKill&) const = default;
};

/// Which of a container's nested objects exist. A JSON Patch must create those that do not.
struct DeclaredResources {
  bool resources = false;
  bool requests = false;
  bool limits = false;

  bool operator==(const DeclaredResources&) const = default;
};

struct Container {
  Name name;
  Requirements spec;
  /// What the kubelet has applied, where it reports that. For a stopped container it is only what
  /// the kubelet has allocated.
  std::optional<Requirements> applied;
  /// The latest kill.
  std::optional<OomKill> oom_kill;
  ContainerRole role = ContainerRole::app;
  PerResource<bool> restarts_on_resize;
  DeclaredResources declared;
  /// A webhook that ran after Plumb's added this container, so eviction would not change its size.
  bool is_injected = false;
  /// Waiting or terminated.
  bool is_stopped = false;
  /// It has restarted between two resizes, so its process may have read any limit up to its own.
  bool is_limit_at_start_unsure = false;
  /// The count stops at the most that this type holds.
  std::uint16_t restarts = 0;
  /// Set by `follow_pod` after a memory increase, for as long as a kill may still be at this size.
  std::optional<MemorySize> raised_from;
  /// What it had before the webhook sized it. All zero if that is not recorded.
  Allocations original;
  Heap heap;
  /// The memory limit when its process started. Zero if it is the template's. One version of a pod
  /// may not show it, so `follow_pod` keeps it from the last.
  Amount limit_at_start;

  const Requirements& current() const { return applied ? *applied : spec; }

  /// Whether that memory limit is below the one in force, or would be the first.
  bool is_lowered_by(const std::optional<Quantity>& memory_limit) const {
    return memory_limit && (!current().limits.memory || memory_limit < current().limits.memory);
  }
  bool awaits_lower_memory_limit() const { return is_lowered_by(spec.limits.memory); }

  bool operator==(const Container&) const = default;
};

/// The state of an in-place resize, from the pod's conditions. Conditions about an earlier
/// generation are ignored.
enum class ResizeState : std::uint8_t { none, in_progress, deferred, infeasible, error, unknown };

struct Pod {
  Metadata meta;
  std::optional<ObjectRef> controller;
  Name controller_uid;
  StringMap labels;
  /// Only those that Plumb reads.
  StringMap annotations;
  /// `spec.containers` in their order, then `spec.initContainers` in theirs.
  SharedList<Container> containers;
  /// `spec.resources`, where the pod as a whole has any.
  std::shared_ptr<const Requirements> pod_level;
  PerResource<Amount> overhead;
  Name node;
  /// See `placement_text`.
  Name placement;
  /// The node that a DaemonSet has made it for.
  Name pinned_to;
  Name priority_class;
  /// See `other_claims_text`.
  Name other_claims;
  std::optional<Time> started;
  /// Set while the pod is Ready.
  std::optional<Time> ready_since;
  /// For a pod that is not Ready, the time since when. `follow_pod` ignores short periods of being
  /// Ready. For a terminating pod, its deletion deadline.
  Time down_since;
  /// Set while the scheduler says that no node fits.
  std::optional<Time> unschedulable_since;
  /// Set once all its containers have exited successfully.
  std::optional<Time> succeeded_at;
  /// When the API server last changed its resources. The epoch if it never has.
  Time resized_at;
  Time resize_since;
  /// The kubelet's message, shortened.
  Name resize_message;
  ResizeState resize = ResizeState::none;
  /// The condition has no `observedGeneration`, which kubelets before 1.34 never set.
  bool resize_may_be_stale = false;
  /// Set by `follow_pod` while a raised limit may not have reached the pod's own cgroup.
  PerResource<bool> limit_is_unconfirmed;
  PodPhase phase = PodPhase::pending;
  bool has_annotations = false;
  bool has_deadline = false;
  std::uint16_t ephemeral_containers = 0;
  /// From `safe_to_evict_annotation`. It is false too with `do_not_disrupt_annotation`.
  std::optional<bool> is_safe_to_evict;
  /// It has no `generateName`.
  bool has_fixed_name = false;
  /// Of all its containers but the init containers.
  std::int32_t restarts = 0;
  /// See `hash_of_images`.
  std::uint32_t images = 0;

  const Container* find(const Name& container) const;

  bool has_finished() const { return phase == PodPhase::succeeded || phase == PodPhase::failed; }
  bool was_oom_killed() const;
  bool is_live() const { return !has_finished() && !meta.deleting; }
  bool is_job() const { return controller && controller->group == "batch"; }

  /// A Job's pod would lose its work, so it must be marked as safe.
  bool may_be_evicted() const { return is_safe_to_evict.value_or(!is_job()); }

  /// Compares `pod_level` by address.
  bool operator==(const Pod&) const = default;
};

using PodPtr = std::shared_ptr<const Pod>;

/// The same pod, using its sibling's memory for the parts in which they are alike.
PodPtr sharing_with(const Pod& sibling, Pod pod);

/// Changes with the image of any container in a pod's spec.
std::uint32_t hash_of_images(const Json& spec);

/// Throws `DecodeError`. Every field that it reads must be in the schema of `pod_as_json`.
Pod decode_pod(const Json& object);

}  // namespace plumb::kube
