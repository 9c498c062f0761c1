#pragma once

#include <memory>
#include <vector>

#include "kube/api/metadata.hpp"
#include "kube/base/resources.hpp"

namespace plumb::kube {

class Json;

/// A HorizontalPodAutoscaler, as far as it depends on requests.
struct Hpa {
  /// A metric that is usage as a share of the request. Changing the request changes when the HPA
  /// scales.
  struct Utilization {
    Resource resource = Resource::cpu;
    /// Empty for the whole pod.
    Name container;

    bool operator==(const Utilization&) const = default;
  };

  Metadata meta;
  ObjectRef target;
  std::vector<Utilization> utilizations;
};

using HpaPtr = std::shared_ptr<const Hpa>;

/// Throws `DecodeError`.
Hpa decode_hpa(const Json& object);

}  // namespace plumb::kube
