#pragma once

#include <vector>

#include "kube/api/pod_patch.hpp"
#include "kube/api/vpa.hpp"
#include "sizing/limits/namespace_limits.hpp"
#include "sizing/pod/floors.hpp"

namespace plumb::sizing {

/// Adds the startup boosts of `spec` to the patch that sizes a new pod, each with the annotation
/// that saves the container's own resources.
///
/// A boost is reduced to stay within `max_cpu` (unless that is zero), to pass the API server's
/// validation, and to keep the QoS class. A boost that would add nothing is left out. Fails if a
/// boost lacks its factor or quantity, or has a factor below 1.
Result<kube::PodPatch> add_boosts(kube::PodPatch patch, const kube::Pod& pod,
                                  const kube::VpaSpec& spec, const NamespaceLimits& limits,
                                  const kube::Quantity& max_cpu);

/// Whether the pod carries any boost annotation, expired or not.
bool is_boosted(const kube::Pod& pod);

/// When the first of the pod's boosts expires, which may be in the past. Nothing while the pod is
/// not Ready.
std::optional<Time> next_boost_expiry(const kube::Pod& pod, const kube::VpaSpec& spec);

struct BoostRemoval {
  /// For the resize. There are none if the containers already have these resources.
  std::vector<kube::ContainerChange> changes;
  /// The keys to remove once the resize has been accepted. None if no boost has expired.
  std::vector<Name> annotations;
  /// Containers that keep their boosted CPU, because the API server would accept no smaller size.
  /// Their annotations are still removed, so that ordinary updates can take over.
  std::vector<Name> still_boosted;
};

/// Ends the boosts that have expired by `now`, and touches no other container. Each resource gets
/// its recommendation, or its saved value if it has none, if the mode is `Off`, or if the API
/// server would refuse the recommendation.
BoostRemoval end_boost(const kube::Pod& pod, const kube::VpaSpec& spec,
                       const kube::Recommendation& recommendation, const NamespaceLimits& limits,
                       Time now, const PodFloors& floors = {});

}  // namespace plumb::sizing
