#pragma once

#include <span>

#include "kube/api/limit_range.hpp"

namespace plumb::sizing {

/// The tightest bounds that LimitRange items of one type set.
struct RangeBounds {
  kube::ResourceList min;
  kube::ResourceList max;
  kube::ResourceList max_ratio;

  bool operator==(const RangeBounds&) const = default;
};

/// What all the LimitRanges of a namespace add up to. By default nothing is bounded.
struct NamespaceLimits {
  RangeBounds container;
  RangeBounds pod;
  /// What the API server gives to a container that states none of its own.
  kube::ResourceList default_limit;
  kube::ResourceList default_request;

  bool bounds_pod_limit(Resource resource) const {
    return pod.max[resource] || pod.max_ratio[resource];
  }

  /// Whether the API server would refuse a container without that limit, or give it a default.
  bool demands_limit(Resource resource) const {
    return default_limit[resource] || container.max[resource] || container.max_ratio[resource] ||
           bounds_pod_limit(resource);
  }

  bool operator==(const NamespaceLimits&) const = default;
};

/// The order of `ranges` does not matter: of several defaults, the smallest is assumed.
NamespaceLimits effective_limits(std::span<const kube::LimitRangePtr> ranges);

}  // namespace plumb::sizing
