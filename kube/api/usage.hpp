#pragma once

#include <vector>

#include "kube/api/metadata.hpp"
#include "kube/base/resources.hpp"

namespace plumb::kube {

class Json;

/// What one container was using at one time. A resource that was not reported is absent, not zero.
struct ContainerUsage {
  ObjectKey pod;
  Name container;
  Time at;
  PerResource<std::optional<Amount>> used;
};

/// Appends the containers of one item of `metrics.k8s.io`. Throws `DecodeError`.
void decode_pod_metrics(const Json& item, std::vector<ContainerUsage>& usage);

/// Adds a list from `external.metrics.k8s.io`, about one resource of one pod, to what `usage`
/// already says of that pod. Throws `DecodeError`.
void decode_external_metrics(const Json& list, const ObjectKey& pod, Resource resource,
                             std::string_view container_label, std::vector<ContainerUsage>& usage);

}  // namespace plumb::kube
