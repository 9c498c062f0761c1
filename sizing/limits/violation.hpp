#pragma once

#include <span>
#include <string>

#include "kube/api/pod_patch.hpp"
#include "sizing/limits/namespace_limits.hpp"

namespace plumb::sizing {

enum class Side : std::uint8_t { request, limit };

/// A reason for which the API server would refuse a pod.
struct Violation {
  enum class Rule : std::uint8_t {
    negative,
    above_own_limit,
    below_range_min,
    above_range_max,
    above_range_ratio,
    above_pod_request,
    above_pod_limit,
  };

  Rule rule = Rule::negative;
  /// Empty for the pod as a whole.
  Name container;
  Resource resource = Resource::cpu;
  Side side = Side::request;
  kube::Quantity value;
  kube::Quantity bound;

  bool operator==(const Violation&) const = default;
};

/// `the cpu limit of container app would be 2, above the LimitRange's max of 1`
std::string describe(const Violation& violation);

/// The first bound that the pod would break with `changes` made. A value that is missing breaks
/// none: the API server fills in defaults, and no change removes a value.
std::optional<Violation> find_violation(const kube::Pod& pod,
                                        std::span<const kube::ContainerChange> changes,
                                        const NamespaceLimits& limits);

/// What the scheduler and a quota count for the whole pod, with `changes` made.
Amount pod_total(const kube::Pod& pod, std::span<const kube::ContainerChange> changes,
                 Resource resource, Side side);

/// Whether the unchanged pod is within the bounds of the Pod-type LimitRanges.
bool fits_pod_range(const kube::Pod& pod, const NamespaceLimits& limits);

enum class QosClass : std::uint8_t { best_effort, burstable, guaranteed };

constexpr std::string_view name_of(QosClass qos) {
  constexpr std::array<std::string_view, 3> names{"BestEffort", "Burstable", "Guaranteed"};
  return names[static_cast<std::size_t>(qos)];
}

/// With `changes` made. The API server refuses a resize that alters it.
QosClass qos_class(const kube::Pod& pod, std::span<const kube::ContainerChange> changes = {});

}  // namespace plumb::sizing
