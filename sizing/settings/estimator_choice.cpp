#include "sizing/settings/estimator_choice.hpp"

#include "sizing/base/conditions.hpp"

namespace plumb::sizing {

Estimator estimator_for(const kube::Vpa& vpa, const RecommenderRules& rules) {
  const auto named = vpa.annotations.find(estimator_annotation);
  return named ? estimator_named(*named).value_or(Estimator::histogram) : rules.estimator;
}

std::optional<kube::Condition> find_unknown_estimator(const kube::Vpa& vpa) {
  const auto named = vpa.annotations.find(estimator_annotation);
  if (!named || estimator_named(*named)) return std::nullopt;
  return condition(
      "UnknownEstimator", true, "UsingHistogram",
      fmt::format("{:?} is not an estimator, so histogram is used; set the annotation "
                  "{} to {}",
                  named->substr(0, 100), estimator_annotation, fmt::join(estimator_names, " or ")));
}

}  // namespace plumb::sizing
