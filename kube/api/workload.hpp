#pragma once

#include <memory>

#include "kube/api/kinds.hpp"
#include "kube/api/pod_policy.hpp"
#include "kube/api/sizes.hpp"

namespace plumb::kube {

class Json;

/// One of the built-in controllers of pods.
struct Workload {
  Metadata meta;
  const Kind* kind = nullptr;
  std::optional<ObjectRef> controller;
  /// In the text form; empty if it has none.
  Name selector;
  /// How many pods it currently wants. Unset for a CronJob.
  std::optional<std::int64_t> wanted_pods;
  /// For a Job that counts an evicted pod as failed: how many more it can lose and go on.
  std::optional<std::int32_t> spare_failures;
  /// Changes when the pod template does.
  std::uint32_t template_hash = 0;
  PodPolicy pod_policy;
  /// Of the pod template. Empty for an old ReplicaSet of a Deployment, which makes no pods.
  Sizes sizes;
  /// See `hash_of_images`.
  std::uint32_t images = 0;
  /// These three are for SizingPolicies, and are empty if it has a built-in controller.
  bool opts_out = false;
  StringMap labels;
  /// From `decode_vpa_annotations`.
  StringMap annotations;

  bool has_builtin_controller() const { return controller && builtin_kind(*controller); }
  ObjectRef ref() const { return {Name{kind->group}, Name{kind->name}, meta.key.name}; }
};

using WorkloadPtr = std::shared_ptr<const Workload>;

/// The `scale` subresource of a custom controller.
struct Scale {
  std::int64_t replicas = 0;
  Name selector;
  /// That of the controller itself.
  Name uid;

  bool operator==(const Scale&) const = default;
};

/// Both throw `DecodeError`.
Workload decode_workload(const Kind& kind, const Json& object);
Scale decode_scale(const Json& object);

}  // namespace plumb::kube
