#pragma once

#include "sizing/settings/recommender_rules.hpp"

namespace plumb::sizing {

inline constexpr std::array all_estimators{Estimator::histogram, Estimator::adaptive};

constexpr std::string_view name_of(Estimator estimator) {
  return estimator == Estimator::adaptive ? "adaptive" : "histogram";
}

std::optional<Estimator> estimator_named(std::string_view name);

}  // namespace plumb::sizing
