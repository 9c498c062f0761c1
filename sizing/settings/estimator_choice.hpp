#pragma once

#include "sizing/settings/recommender_rules.hpp"

namespace plumb::sizing {

inline constexpr std::string_view estimator_annotation = "plumb.vpa/estimator";

/// The one that the VPA's annotation names, else the recommender's. An unknown name is `histogram`.
Estimator estimator_for(const kube::Vpa& vpa, const RecommenderRules& rules);

/// Set if the annotation names no estimator.
std::optional<kube::Condition> find_unknown_estimator(const kube::Vpa& vpa);

}  // namespace plumb::sizing
