#pragma once

#include "sizing/base/derivation.hpp"
#include "sizing/settings/recommender_rules.hpp"

namespace plumb::sizing {

/// An estimator's result for one resource, before floors, rounding and policies.
struct Estimate {
  Amount target;
  Amount lower;
  Amount upper;
};

/// One container's share of the minimum for a pod.
Amount floor_per_container(Resource resource, std::ptrdiff_t containers,
                           const RecommenderRules& rules);

/// Removes the target and the bounds of one resource.
void remove_resource(kube::ContainerRecommendation& entry, Resource resource);

/// Applies the floor, the rounding and the container policy to one resource's estimate.
struct PostProcessor {
  Resource resource;
  Amount floor;
  /// What the VPA's annotations round up to.
  Amount step;
  const kube::ContainerPolicy& policy;
  const RecommenderRules& rules;

  /// Raised to the floor and rounded up.
  kube::Quantity uncapped(Amount amount, const StepRecorder& recorder = {}) const;

  /// The maximum overrides the minimum. A maxAllowed of zero also turns off the global maximum.
  std::optional<kube::Quantity> capped(std::optional<kube::Quantity> figure,
                                       const StepRecorder& recorder = {}) const;

  /// Records only the steps that change the target.
  void fill(kube::ContainerRecommendation& entry, const Estimate& estimate,
            const StepRecorder& recorder = {}) const;

  /// Copies the amounts of `old`, within the current policy.
  void keep(kube::ContainerRecommendation& entry, const kube::ContainerRecommendation& old,
            const StepRecorder& recorder = {}) const;
};

}  // namespace plumb::sizing
