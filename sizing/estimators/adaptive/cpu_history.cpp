#include "sizing/estimators/adaptive/cpu_history.hpp"

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {

void CpuHistory::add(const CpuBatch& batch, Duration span, Time at) {
  batch.fold_into(long_run, span, tuning::cpu_long_half_life);
  batch.fold_into(recent, span, tuning::cpu_recent_half_life);
  hours.add(std::max(recent.percentile(0.9), Amount{1}), at);
}

void CpuHistory::assume_busy_hours(Time now) {
  for (Duration age{}; age <= tuning::lasting_drop / 10; age += 1h)
    hours.add(long_run.least_request(0), std::max(now - age, Time{}));
}

/// The busiest tenth of the hours is left out, so that spikes do not hide a drop.
bool CpuHistory::follow_drop() {
  const auto level = times(hours.reached_in(hours.sampled_hours() / 10 + 1), tuning::noise);
  if (level == Amount{} || times(level, tuning::least_change) >= long_run.percentile(0.9))
    return false;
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
