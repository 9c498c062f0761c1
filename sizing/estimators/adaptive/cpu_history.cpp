#include "sizing/estimators/adaptive/cpu_history.hpp"

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {

void CpuHistory::add(const CpuBatch& batch, Duration span, Time at) {
  batch.fold_into(long_run, span, tuning::cpu_long_half_life);
  batch.fold_into(recent, span, tuning::cpu_recent_half_life);
  hours.add(std::max(recent.percentile(0.9), Amount{1}), at);
}

/// The busiest tenth of the hours is left out, so that spikes do not hide a drop. Nothing is known
/// of a gap, so no more hours than that may be missing.
bool CpuHistory::follow_drop() {
  constexpr std::size_t tenth = HourlyPeaks::most_hours / 10;
  if (hours.sampled_hours() + tenth < HourlyPeaks::most_hours) return false;
  const auto level = times(hours.reached_in(tenth + 1), tuning::noise);
  if (times(level, tuning::least_change) >= long_run.percentile(0.9)) return false;
  long_run.lower_to(level);
  return true;
}

/// The earlier part must be less than half of the recent part.
bool CpuHistory::has_new_demand_above(Amount request) const {
  const auto total = [&](const ShortfallCurve& curve) {
    return curve.unmet(request) * to_seconds(curve.weight);
  };
  return 1.5 * total(recent) > total(long_run);
}

}  // namespace plumb::sizing
