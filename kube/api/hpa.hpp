#pragma once

#include <memory>
#include <vector>

#include "kube/api/metadata.hpp"
#include "kube/base/resources.hpp"

namespace plumb::kube {

class Json;

/// A metric of the type `Resource` or `ContainerResource`.
struct HpaMetric {
  Resource resource = Resource::cpu;
  /// Empty for the sum over the pod.
  Name container;
  /// The target, as a share of the request or as usage per pod. The other one is zero.
  std::int32_t utilization_percent = 0;
  Amount average_value;
  /// In `spec.metrics`.
  std::size_t index = 0;

  bool is_utilization() const { return utilization_percent > 0; }
  bool is_cpu_utilization() const { return resource == Resource::cpu && is_utilization(); }
  bool is_memory_utilization() const { return resource == Resource::memory && is_utilization(); }
  bool counts(const Name& name) const { return container.empty() || container == name; }

  bool operator==(const HpaMetric&) const = default;
};

struct HpaSpec {
  ObjectRef target;
  /// Both are at least 1.
  std::int32_t min_replicas = 1;
  std::int32_t max_replicas = 1;
  /// Other metrics are left out.
  std::vector<HpaMetric> metrics;
  /// Not a field of the spec: the ScaledObject from which KEDA has made the HPA, if it has.
  Name scaled_object;

  bool operator==(const HpaSpec&) const = default;
};

/// A HorizontalPodAutoscaler, as far as it depends on the size of pods.
struct Hpa {
  Metadata meta;
  HpaSpec spec;
};

using HpaPtr = std::shared_ptr<const Hpa>;

/// Throws `DecodeError`.
Hpa decode_hpa(const Json& object);

}  // namespace plumb::kube
