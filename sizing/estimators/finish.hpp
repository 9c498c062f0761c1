#pragma once

#include "sizing/base/derivation.hpp"
#include "sizing/settings/recommender_rules.hpp"

namespace plumb::sizing {

/// What an estimator makes of one resource, before floors, rounding and policies.
struct Estimate {
  Amount target;
  Amount lower;
  Amount upper;
};

/// One container's share of the least for a whole pod.
Amount floor_per_container(Resource resource, std::ptrdiff_t containers,
                           const RecommenderRules& rules);

/// Turns one resource's estimates into published figures.
struct Finisher {
  Resource resource;
  Amount floor;
  bool whole_cpus;
  const kube::ContainerPolicy& policy;
  const RecommenderRules& rules;

  /// Raised to the floor and rounded up.
  kube::Quantity uncapped(Amount amount, const Trail& trail = {}) const;

  /// The maximum wins a conflict. A bound of zero is none, and still overrides the global one.
  std::optional<kube::Quantity> capped(std::optional<kube::Quantity> figure,
                                       const Trail& trail = {}) const;

  /// The trail gets the steps that move the target.
  void fill(kube::ContainerRecommendation& entry, const Estimate& estimate,
            const Trail& trail = {}) const;

  /// Takes the figures of `old`, under today's policy.
  void keep(kube::ContainerRecommendation& entry, const kube::ContainerRecommendation& old,
            const Trail& trail = {}) const;
};

}  // namespace plumb::sizing
