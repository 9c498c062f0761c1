#pragma once

#include <vector>

#include "kube/api/pod_patch.hpp"
#include "kube/api/vpa.hpp"
#include "sizing/limits/namespace_limits.hpp"
#include "sizing/limits/violation.hpp"
#include "sizing/pod/floors.hpp"
#include "sizing/pod/size_notes.hpp"

namespace plumb::sizing {

struct ContainerSize {
  /// In `Pod::containers`.
  std::size_t index = 0;
  /// Just the requests and limits to write. The requests are the capped target.
  kube::Requirements wanted;
  /// Capped like the target, and only for resources that have one.
  kube::ResourceList lower_bound;
  kube::ResourceList upper_bound;
  /// How far a request can be from the wanted one through rounding alone. It is zero unless the
  /// size is fixed, or the pod is at a bound of a LimitRange.
  PerResource<Amount> rounding;
  SizeNotes notes;
  /// The limits that floors demand. Zero where the limit only follows the request.
  PerResource<Amount> least_limit;
  /// Whether the limit must change to follow its rule or a pin, even if the request stays.
  PerResource<bool> breaks_limit_rule;

  kube::ContainerChange change() const { return {index, wanted}; }
};

struct PodSize {
  /// The containers with something to write, in the pod's order. Empty if there is a violation.
  std::vector<ContainerSize> containers;
  /// Why the API server would refuse the pod at its recommended size.
  std::optional<Violation> violation;

  std::vector<kube::ContainerChange> changes() const;

  /// The first container that has the note for either resource, or null.
  const ContainerSize* find_with(SizeNote note) const;
};

/// The size that a pod should have, from its containers' current resources.
///
/// Each target is raised to its floors and capped to its container's LimitRange and policy. Then
/// all are scaled alike into the pod's LimitRange. Limits follow their rule or keep their
/// ratio, unless a floor holds them. In the in-place modes a Burstable pod stays Burstable; the
/// update mode has no other effect.
PodSize size_pod(const kube::Pod& pod, const kube::VpaSpec& spec,
                 const kube::Recommendation& recommendation, const NamespaceLimits& limits,
                 const PodFloors& floors = {});

/// For a boosted pod, whose CPU is meant to differ from its size.
PodSize without_cpu(PodSize size);

/// Whether a limit of the pod is lower than an HPA needs, whatever the request is.
bool lacks_limit_for_hpa(const kube::Pod& pod, const PodSize& size);

/// Whether the pod already has that size, apart from rounding. Limits are rounded down, so a sized
/// pod has a slightly smaller ratio than its template, and a LimitRange lets it have slightly
/// larger requests. A replacement would not get them, so evictions for that would never end.
bool differs_by_rounding_only(const kube::Pod& pod, const PodSize& size);

}  // namespace plumb::sizing
