#pragma once

#include "sizing/base/condition_state.hpp"
#include "sizing/base/derivation.hpp"
#include "sizing/recommender/hpa_metrics.hpp"

namespace plumb::sizing {

/// `SizedForHpa`, under `Fit`. It names each HPA and its rule, and stores the sizes. The view must
/// have an HPA.
kube::Condition sized_for_hpa(const VpaView& view, std::span<const HpaSize> sizes);

/// `HpaConflict`, under `Yield` and `Ignore`, if an HPA scales on the utilization of a resource
/// that the VPA controls. Under `Yield` this also removes that resource from the recommendation.
std::optional<kube::Condition> yield_or_conflict(kube::Recommendation& recommendation,
                                                 const VpaView& view, Derivation* derivation);

}  // namespace plumb::sizing
