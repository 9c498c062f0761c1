#pragma once

#include <memory>
#include <vector>

#include "kube/api/metadata.hpp"
#include "kube/api/resources.hpp"

namespace plumb::kube {

class Json;

/// Lists the containers that the webhook saw, joined by `, `.
inline constexpr std::string_view observed_containers_annotation = "vpaObservedContainers";

/// Followed by a container's name; holds its resources from before the boost.
inline constexpr std::string_view boost_annotation_prefix = "vpaCpuStartupBoost/";

enum class PodPhase : std::uint8_t { pending, running, succeeded, failed, unknown };

enum class ContainerRole : std::uint8_t {
  app,
  /// An init container that keeps running beside the others.
  sidecar,
  init,
};

/// A run of a container that the kernel ended for want of memory.
struct OomKill {
  Time started;
  Time finished;
  /// False once the container has been started again.
  bool is_current_state = false;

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
  /// What the kubelet has applied, where it reports that.
  std::optional<Requirements> applied;
  /// The latest kill that the status still shows.
  std::optional<OomKill> oom_kill;
  ContainerRole role = ContainerRole::app;
  PerResource<bool> restarts_on_resize;
  DeclaredResources declared;
  /// A later webhook than Plumb's added it, so a replacement would have it as it is.
  bool is_injected = false;

  const Requirements& current() const { return applied ? *applied : spec; }

  bool operator==(const Container&) const = default;
};

/// What the kubelet says of an in-place resize.
enum class ResizeState : std::uint8_t { none, in_progress, deferred, infeasible, error, unknown };

struct Pod {
  Metadata meta;
  std::optional<ObjectRef> controller;
  StringMap labels;
  /// Only those that Plumb reads.
  StringMap annotations;
  /// `spec.containers` in their order, then `spec.initContainers` in theirs.
  SharedList<Container> containers;
  /// `spec.resources`, where the pod as a whole has any.
  std::shared_ptr<const Requirements> pod_level;
  PerResource<Amount> overhead;
  Name node;
  /// See `placement_text`. Empty for a DaemonSet's pod, which is made for the node `pinned_to`.
  Name placement;
  Name pinned_to;
  Name priority_class;
  /// See `other_claims_text`.
  Name other_claims;
  std::optional<Time> started;
  /// Set while the pod is Ready.
  std::optional<Time> ready_since;
  Time resize_since;
  ResizeState resize = ResizeState::none;
  PodPhase phase = PodPhase::pending;
  bool has_annotations = false;
  bool has_deadline = false;
  std::uint16_t ephemeral_containers = 0;

  const Container* find(const Name& container) const;

  bool has_finished() const { return phase == PodPhase::succeeded || phase == PodPhase::failed; }
  bool is_live() const { return !has_finished() && !meta.deleting; }

  /// Compares `pod_level` by address.
  bool operator==(const Pod&) const = default;
};

using PodPtr = std::shared_ptr<const Pod>;

/// The same pod, using its sibling's memory for the parts in which they are alike.
PodPtr sharing_with(const Pod& sibling, Pod pod);

/// Throws `DecodeError`. Every field that it reads must be in the schema of `pod_as_json`.
Pod decode_pod(const Json& object);

}  // namespace plumb::kube
