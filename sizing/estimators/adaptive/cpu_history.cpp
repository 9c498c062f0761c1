#include "sizing/estimators/adaptive/cpu_history.hpp"

#include <algorithm>
#include <ranges>

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {
namespace {

constexpr std::size_t tenth_of_the_hours = HourlyPeaks::most_hours / 10;

}  // namespace

void CpuHistory::add(const CpuBatch& batch, Duration span, Time at) {
  batch.fold_into(long_run, span, tuning::cpu_long_half_life);
  batch.fold_into(recent, span, tuning::cpu_recent_half_life);
  hours.add(std::max(recent.percentile(0.9), Amount{1}), at);
}

/// The busiest tenth of the hours is left out, so that spikes do not hide a drop. Nothing is known
/// of a gap, so no more hours than that may be missing.
bool CpuHistory::follow_drop() {
  if (hours.sampled_hours() + tenth_of_the_hours < HourlyPeaks::most_hours) return false;
  const auto level = times(hours.reached_in(tenth_of_the_hours + 1), tuning::noise);
  if (times(level, tuning::least_change) >= long_run.percentile(0.9)) return false;
  long_run.lower_to(level);
  return true;
}

bool CpuHistory::is_new_burst(Amount level) const {
  return std::ranges::all_of(hours.peaks | std::views::drop(tenth_of_the_hours), [&](Amount peak) {
    return times(peak, tuning::least_change) < level;
  });
}

}  // namespace plumb::sizing
