#pragma once

#include "sizing/settings/recommender_rules.hpp"

namespace plumb::sizing {

inline constexpr std::string_view estimator_annotation = "plumb.vpa/estimator";

inline constexpr std::array all_estimators{Estimator::histogram, Estimator::adaptive};

constexpr std::string_view name_of(Estimator estimator) {
  return estimator == Estimator::adaptive ? "adaptive" : "histogram";
}

std::optional<Estimator> estimator_named(std::string_view name);

/// The one that the VPA's annotation names, else the recommender's. An unknown name is `histogram`.
Estimator estimator_for(const kube::Vpa& vpa, const RecommenderRules& rules);

/// Set if the annotation names no estimator.
std::optional<kube::Condition> find_unknown_estimator(const kube::Vpa& vpa);

}  // namespace plumb::sizing
