#include "sizing/estimators/histogram/histogram_estimator.hpp"

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {

Estimate HistogramEstimator::estimate(const EstimatorInput& input, const Trail& trail) const {
  const auto& usage = input.usage;
  const auto& rules = input.finisher.rules;
  const auto resource = input.finisher.resource;
  const double confidence = input.confidence();
  const auto with_margin = [&](const PerResource<double>& percentile) {
    const auto base = usage.percentile(percentile[resource]);
    return plus(base, times(base, rules.margin));
  };
  const double doubt = 1 + 0.001 / confidence;
  const Estimate found{.target = with_margin(rules.target_percentile),
                       .lower = times(with_margin(rules.lower_percentile), 1 / (doubt * doubt)),
                       .upper = times(with_margin(rules.upper_percentile), 1 + 1 / confidence)};
  if (!trail) return found;

  const auto base = usage.percentile(rules.target_percentile[resource]);
  trail.add(
      "percentile",
      fmt::format("{:g}% of {}, the recent ones counting most, are at or under {}",
                  100 * rules.target_percentile[resource],
                  resource == Resource::cpu ? "the samples" : "the pods' peaks", trail.show(base)),
      base);
  trail.add("margin", fmt::format("{} plus {:g}%", trail.show(base), 100 * rules.margin),
            found.target);
  trail.add(
      "confidence",
      confidence > 0
          ? fmt::format("confidence is {:.3g}, so the bounds are p{:g} with margin x {:.3g} "
                        "= {}, and p{:g} with margin x {:.3g} = {}",
                        confidence, 100 * rules.lower_percentile[resource], 1 / (doubt * doubt),
                        trail.show(found.lower), 100 * rules.upper_percentile[resource],
                        1 + 1 / confidence, trail.show(found.upper))
          : "confidence is 0, so the bounds exclude nothing");
  return found;
}

}  // namespace plumb::sizing
