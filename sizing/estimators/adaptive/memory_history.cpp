#include "sizing/estimators/adaptive/memory_history.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {
namespace {

/// The peaks of the first seven of those days, highest first, and filled up with zeros.
std::array<Amount, 7> sorted_week(const auto& days) {
  std::array<Amount, 7> week{};
  std::ranges::transform(days | std::views::take(week.size()), week.begin(), &MemoryDay::peak);
  std::ranges::sort(week, std::greater{});
  return week;
}

}  // namespace

bool MemoryHistory::add_peak(Amount peak, Time at) {
  // Checkpoints keep whole kibibytes.
  peak = rounded_up(std::min(peak, largest_estimate), {1024});
  const bool has_hour_risen = hours.add(peak, at);
  if (days.empty()) day_end = at;
  if (at >= day_end) {
    // Until a reading comes, this mean gives the day a middling spread.
    constexpr double assumed_mean_of_peak = 0.75;
    day_end += ((at - day_end) / 24h + 1) * 24h;
    samples = 0;
    if (days.size() == most_days) days.erase(days.begin());
    days.push_back({at, peak, assumed_mean_of_peak * static_cast<double>(peak.value)});
    return true;
  }
  auto& today = days.back();
  if (peak <= today.peak) return has_hour_risen;
  today.peak = peak;
  today.peak_at = std::max(today.peak_at, at);
  return true;
}

bool MemoryHistory::add_reading(Amount used, Time at) {
  const bool has_risen = add_peak(used, at);
  auto& today = days.back();
  today.mean += (static_cast<double>(std::min(used, today.peak).value) - today.mean) /
                static_cast<double>(++samples);
  return has_risen;
}

Amount MemoryHistory::held_peak() const {
  const auto longer = 2 * tuning::peak_hold;
  const auto recurring =
      std::max(hours.reached_in(2, longer), sorted_week(days | std::views::reverse)[1]);
  return std::max(hours.reached_in(1, tuning::peak_hold),
                  std::min(hours.reached_in(1, longer), recurring));
}

bool MemoryHistory::is_rising() const {
  const auto earlier = hours.peaks | std::views::drop(tuning::peak_hold / 1h);
  return !earlier.empty() && hours.reached_in(1, tuning::peak_hold) > std::ranges::max(earlier);
}

/// A few days without an irregular peak are no drop. So the three days before must have been higher
/// even by their mean, or five of the seven must have had about the same higher peak.
bool MemoryHistory::follow_drop() {
  const auto level = hours.reached_in(1);
  const auto newest_first = days | std::views::reverse;
  const auto last_high =
      std::ranges::find_if(newest_first, [&](const MemoryDay& day) { return day.peak > level; });
  // The first readings of a Job's run are no drop either, however long ago the last run was.
  if (last_high == newest_first.end() || last_high - newest_first.begin() < 3) return false;

  // The drop came on the last high day, so its mean says little.
  const std::ranges::subrange before{std::next(last_high), newest_first.end()};
  const auto has_higher_mean = [&](const MemoryDay& day) { return truncated(day.mean) > level; };
  const auto week = sorted_week(before);
  const bool has_dropped =
      (!before.empty() && std::ranges::all_of(before | std::views::take(3), has_higher_mean)) ||
      (week[4] > times(level, tuning::least_change) &&
       week[0] < times(week[4], tuning::about_the_same_peak));
  if (!has_dropped) return false;
  for (auto& day : days) {
    if (day.peak <= level) continue;
    day.mean *= static_cast<double>(level.value) / static_cast<double>(day.peak.value);
    day.peak = level;
  }
  return true;
}

}  // namespace plumb::sizing
