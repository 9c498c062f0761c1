#include "sizing/estimators/adaptive/adaptive_estimator.hpp"
#include "sizing/estimators/adaptive/memory_cost.hpp"
#include "sizing/estimators/adaptive/tuning.hpp"

namespace plumb::sizing {

void AdaptiveEstimator::explain_cpu(Amount floor, const StepRecorder& recorder) const {
  const CpuCost cost{state_, floor};
  recorder.add("usage",
               fmt::format("the adaptive estimator sees a mean of {}, with {:.1f}% of demand "
                           "above it, and so prices a missing millicore at {:.3g} reserved ones",
                           recorder.show(cost.mean()), 100 * cost.unevenness(), cost.price()));
  const auto cheapest = cost.cheapest();
  recorder.add("cheapest",
               fmt::format("{} is the cheapest plus {}%, and should leave {:.2f}% of demand unmet",
                           recorder.show(cheapest), tuning::cpu_margin_percent,
                           100 * std::min(cost.unmet(cheapest), 1.0)),
               cheapest);
}

void AdaptiveEstimator::explain_memory(Amount floor, const StepRecorder& recorder) const {
  const MemoryCost cost{state_.memory, floor, memory_time()};
  const auto days = state_.memory.days.size();
  recorder.add("usage",
               fmt::format("the adaptive estimator sees a typical peak of {} over {} day{}; the "
                           "mean is {:.0f}% lower, so each peak may recur give or take {:.1f}%",
                           recorder.show(cost.typical_peak()), days, days == 1 ? "" : "s",
                           100 * cost.peakiness(), 100 * cost.spread()));
  if (const auto peak = held_peak(state_.memory, memory_time()); peak > floor) {
    recorder.add(
        "recentPeak",
        fmt::format("the peak of {} must be covered, since usage was high in the last {} hours",
                    recorder.show(peak), tuning::peak_hold / 1h));
  }
  const auto cheapest = cost.cheapest();
  recorder.add("cheapest",
               fmt::format("{} costs least, with a {:.1f}% chance of a day above it",
                           recorder.show(cheapest), 100 * std::min(cost.risk(cheapest), 1.0)),
               cheapest);
}

void AdaptiveEstimator::explain(const PostProcessor& processor,
                                const StepRecorder& recorder) const {
  if (processor.resource == Resource::cpu) {
    explain_cpu(processor.floor, recorder);
  } else {
    explain_memory(processor.floor, recorder);
  }
  const auto target = state_.target[processor.resource];
  if (recorder.steps->back().target == target) return;
  recorder.add(
      "held",
      fmt::format("{} is kept: its extra cost so far is only {:.0f}% of the cost of a resize",
                  recorder.show(target), 100 * state_.regret),
      target);
}

}  // namespace plumb::sizing
