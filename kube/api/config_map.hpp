#pragma once

#include <memory>

#include "kube/api/metadata.hpp"

namespace plumb::kube {

/// The cluster autoscaler keeps this ConfigMap while it runs.
inline constexpr std::string_view autoscaler_status_namespace = "kube-system";
inline constexpr std::string_view autoscaler_status_name = "cluster-autoscaler-status";

/// Plumb only needs to know whether one exists.
struct ConfigMap {
  Metadata meta;
};

using ConfigMapPtr = std::shared_ptr<const ConfigMap>;

/// Throws `DecodeError`.
ConfigMap decode_config_map(const Json& object);

}  // namespace plumb::kube
