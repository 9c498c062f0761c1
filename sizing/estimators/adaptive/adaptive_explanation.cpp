#include "sizing/base/amounts.hpp"
#include "sizing/estimators/adaptive/adaptive_estimator.hpp"
#include "sizing/estimators/adaptive/memory_cost.hpp"
#include "sizing/estimators/adaptive/tuning.hpp"
#include "sizing/estimators/histogram/histogram_estimator.hpp"

namespace plumb::sizing {

void AdaptiveEstimator::explain_cpu(const EstimatorInput& input,
                                    const StepRecorder& recorder) const {
  const auto& usage = state_.cpu.long_run;
  const auto choice = cpu_choice(input.processor, HistogramEstimator{}.estimate(input, {}).target);
  const auto percent_unmet = [&](Amount request) {
    return 100 * usage.unmet(request) / std::max(usage.mean(), 1.0);
  };
  recorder.add("usage",
               fmt::format("the adaptive estimator sees a mean of {}; the histogram estimator's {} "
                           "leaves {:.2f}% of demand unmet",
                           recorder.show(truncated(usage.mean() + 0.5)),
                           recorder.show(choice.histogram), percent_unmet(choice.histogram)));
  recorder.add("cheapest",
               fmt::format("{} is the least that does about as well, with {:.2f}% unmet",
                           recorder.show(choice.steady), percent_unmet(choice.steady)),
               choice.steady);
  if (choice.wanted > choice.steady) {
    recorder.add("burst",
                 fmt::format("raised to {}, because usage has been higher in the last hour",
                             recorder.show(choice.wanted)),
                 choice.wanted);
  } else if (choice.wanted < choice.steady) {
    recorder.add("betweenBursts",
                 fmt::format("lowered to {} until the next burst, because following bursts has "
                             "left less demand unmet than the histogram estimator",
                             recorder.show(choice.wanted)),
                 choice.wanted);
  }
}

void AdaptiveEstimator::explain_memory(Amount floor, const StepRecorder& recorder) const {
  const MemoryCost cost{state_.memory, floor, memory_time()};
  const auto days = state_.memory.days.size();
  recorder.add("usage",
               fmt::format("the adaptive estimator sees a typical peak of {} over {} day{}; the "
                           "mean is {:.0f}% lower, so each peak may recur give or take {:.1f}%",
                           recorder.show(cost.typical_peak()), days, days == 1 ? "" : "s",
                           100 * cost.peakiness(), 100 * cost.spread()));
  if (const auto peak = state_.memory.held_peak(); peak > floor) {
    recorder.add("recentPeak",
                 fmt::format("the peak of {} must be covered: usage reached it in the last {} "
                             "hours",
                             recorder.show(peak),
                             peak == state_.memory.hours.reached_in(1, tuning::peak_hold)
                                 ? tuning::peak_hold / 1h
                                 : 2 * tuning::peak_hold / 1h));
  }
  const auto cheapest = cost.cheapest();
  recorder.add("cheapest",
               fmt::format("{} costs least, with a {:.1f}% chance of a day above it",
                           recorder.show(cheapest), 100 * std::min(cost.risk(cheapest), 1.0)),
               cheapest);
}

void AdaptiveEstimator::explain(const EstimatorInput& input, const StepRecorder& recorder) const {
  const auto resource = input.processor.resource;
  if (resource == Resource::cpu) {
    explain_cpu(input, recorder);
  } else if (!state_.memory.days.empty()) {
    explain_memory(input.processor.floor, recorder);
  }
  const auto target = state_.in_force()[resource];
  if (!recorder.steps->empty() && recorder.steps->back().target == target) return;
  recorder.add(
      "held",
      state_.inherited
          ? fmt::format("{} is kept from before the upgrade, until usage changes",
                        recorder.show(target))
          : fmt::format("{} is kept: its extra cost so far is only {:.0f}% of the cost of a resize",
                        recorder.show(target), 100 * state_.regret),
      target);
}

}  // namespace plumb::sizing
