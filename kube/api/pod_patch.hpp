#pragma once

#include <span>
#include <string>
#include <vector>

#include "kube/api/pod.hpp"

namespace plumb::kube {

/// A pod with more containers, init containers included, is never sized.
inline constexpr std::size_t most_containers = 128;

/// The requests and limits to write to one container. Those that it leaves out stay as they are.
struct ContainerChange {
  /// In `Pod::containers`.
  std::size_t index = 0;
  Requirements resources;

  bool operator==(const ContainerChange&) const = default;
};

struct Annotation {
  std::string key;
  std::string value;

  bool operator==(const Annotation&) const = default;
};

/// What the webhook does to a new pod.
struct PodPatch {
  std::vector<ContainerChange> changes;
  std::vector<Annotation> annotations;
  /// Values to remove after the changes. The pod must have each of them.
  std::vector<ContainerChange> removals;
  /// The keys of annotations to remove. The pod need not have them.
  std::vector<std::string> removed_annotations;
};

/// The pod with those values in its containers' specs.
Pod after_changes(Pod pod, std::span<const ContainerChange> changes);

/// The same, without the values that the patch removes.
Pod after_patch(Pod pod, const PodPatch& patch);

/// A JSON Patch. It creates an enclosing object only where the pod lacks one that is needed.
std::string encode_admission_patch(const Pod& pod, const PodPatch& patch);

/// A JSON Patch for the `resize` subresource. It fails on another pod of the same name.
std::string encode_resize(const Pod& pod, std::span<const ContainerChange> changes);

/// A **merge patch** for the pod itself, which marks it as resized and drops the annotations in
/// `remove`. It fails on another pod of the same name. Unlike a JSON Patch it does no harm when it
/// is repeated, or when the pod has gained annotations since it was read.
std::string encode_resize_annotations(const Pod& pod, std::span<const Name> remove);

}  // namespace plumb::kube
