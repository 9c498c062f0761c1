#pragma once

#include <vector>

#include "kube/api/pod_patch.hpp"
#include "kube/api/vpa.hpp"
#include "sizing/limits/namespace_limits.hpp"

namespace plumb::sizing {

/// Adds the startup boosts of `spec` to the patch that sizes a new pod, each with the annotation
/// that saves the container's own resources.
///
/// A boost stops short of `max_cpu` (unless that is zero), of any bound that the API server checks
/// and of a change of QoS class. One that would add nothing is left out. Fails if a boost lacks
/// its operand or has a factor below 1.
Result<kube::PodPatch> add_boosts(kube::PodPatch patch, const kube::Pod& pod,
                                  const kube::VpaSpec& spec, const NamespaceLimits& limits,
                                  const kube::Quantity& max_cpu);

/// Whether the pod carries any boost annotation, expired or not.
bool is_boosted(const kube::Pod& pod);

/// When the first of the pod's boosts expires, which may be in the past. Nothing while the pod is
/// not Ready.
std::optional<Time> next_boost_expiry(const kube::Pod& pod, const kube::VpaSpec& spec);

struct Unboost {
  /// For the resize. There are none if the containers already have these resources.
  std::vector<kube::ContainerChange> changes;
  /// The keys to remove once the resize has been accepted. None if no boost has expired.
  std::vector<Name> annotations;
  /// Containers that keep their boosted CPU, for want of a size that the API server would accept.
  /// Their annotations go all the same, so that ordinary updates can take over.
  std::vector<Name> stranded;
};

/// Ends the boosts that have expired by `now`, and touches no other container. Each resource gets
/// its recommendation, or its saved value if it has none, if the mode is `Off`, or if the API
/// server would refuse the recommendation.
Unboost end_boost(const kube::Pod& pod, const kube::VpaSpec& spec,
                  const kube::Recommendation& recommendation, const NamespaceLimits& limits,
                  Time now);

}  // namespace plumb::sizing
