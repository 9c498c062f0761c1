#include "sizing/estimators/histogram/histogram_estimator.hpp"

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {

Estimate HistogramEstimator::estimate(const EstimatorInput& input,
                                      const StepRecorder& recorder) const {
  const auto& usage = input.usage;
  const auto& rules = input.processor.rules;
  const auto resource = input.processor.resource;
  const double confidence = input.confidence();
  const auto with_margin = [&](const PerResource<double>& percentile) {
    const auto base = usage.percentile(percentile[resource]);
    return plus(base, times(base, rules.margin));
  };
  const double doubt = 1 + 0.001 / confidence;
  const Estimate found{.target = with_margin(rules.target_percentile),
                       .lower = times(with_margin(rules.lower_percentile), 1 / (doubt * doubt)),
                       .upper = times(with_margin(rules.upper_percentile), 1 + 1 / confidence)};
  if (!recorder) return found;

  const auto base = usage.percentile(rules.target_percentile[resource]);
  recorder.add("percentile",
               fmt::format("{:g}% of {}, the recent ones counting most, are at or under {}",
                           100 * rules.target_percentile[resource],
                           resource == Resource::cpu ? "the samples" : "the pods' peaks",
                           recorder.show(base)),
               base);
  recorder.add("margin", fmt::format("{} plus {:g}%", recorder.show(base), 100 * rules.margin),
               found.target);
  recorder.add(
      "confidence",
      confidence > 0
          ? fmt::format("confidence is {:.3g}, so the bounds are p{:g} with margin x {:.3g} "
                        "= {}, and p{:g} with margin x {:.3g} = {}",
                        confidence, 100 * rules.lower_percentile[resource], 1 / (doubt * doubt),
                        recorder.show(found.lower), 100 * rules.upper_percentile[resource],
                        1 + 1 / confidence, recorder.show(found.upper))
          : "confidence is 0, so the bounds exclude nothing");
  return found;
}

}  // namespace plumb::sizing
