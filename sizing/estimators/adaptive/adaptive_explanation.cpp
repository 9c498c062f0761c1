#include "sizing/estimators/adaptive/adaptive_estimator.hpp"
#include "sizing/estimators/adaptive/memory_cost.hpp"
#include "sizing/estimators/adaptive/tuning.hpp"

namespace plumb::sizing {

void AdaptiveEstimator::explain_cpu(Amount floor, const Trail& trail) const {
  const CpuCost cost{state_, floor};
  trail.add("usage",
            fmt::format("the adaptive estimator sees a mean of {}, with {:.1f}% of demand "
                        "above it, and so prices a missing millicore at {:.3g} reserved ones",
                        trail.show(cost.mean()), 100 * cost.unevenness(), cost.price()));
  const auto cheapest = cost.cheapest();
  trail.add("cheapest",
            fmt::format("{} is the cheapest plus {}%, and should leave {:.2f}% of demand unmet",
                        trail.show(cheapest), tuning::cpu_margin_percent,
                        100 * std::min(cost.unmet(cheapest), 1.0)),
            cheapest);
}

void AdaptiveEstimator::explain_memory(Amount floor, const Trail& trail) const {
  const MemoryCost cost{state_.memory, floor, memory_time()};
  const auto days = state_.memory.days.size();
  trail.add("usage",
            fmt::format("the adaptive estimator sees a typical peak of {} over {} day{}; the "
                        "mean is {:.0f}% lower, so each peak may recur give or take {:.1f}%",
                        trail.show(cost.typical_peak()), days, days == 1 ? "" : "s",
                        100 * cost.crest(), 100 * cost.blur()));
  if (const auto peak = held_peak(state_.memory, memory_time()); peak > floor) {
    trail.add(
        "recentPeak",
        fmt::format("the peak of {} must be covered, since usage was high in the last {} hours",
                    trail.show(peak), tuning::peak_hold / 1h));
  }
  const auto cheapest = cost.cheapest();
  trail.add("cheapest",
            fmt::format("{} costs least, with a {:.1f}% chance of a day above it",
                        trail.show(cheapest), 100 * std::min(cost.risk(cheapest), 1.0)),
            cheapest);
}

void AdaptiveEstimator::explain(const Finisher& finisher, const Trail& trail) const {
  if (finisher.resource == Resource::cpu) {
    explain_cpu(finisher.floor, trail);
  } else {
    explain_memory(finisher.floor, trail);
  }
  const auto target = state_.target[finisher.resource];
  if (trail.steps->back().target == target) return;
  trail.add("held",
            fmt::format("{} is kept, since what that loses has paid for only {:.0f}% of a resize",
                        trail.show(target), 100 * state_.regret),
            target);
}

}  // namespace plumb::sizing
