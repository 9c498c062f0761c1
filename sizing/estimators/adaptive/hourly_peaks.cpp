#include "sizing/estimators/adaptive/hourly_peaks.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace plumb::sizing {
namespace {

Time end_of_hour(Time at) { return std::chrono::floor<std::chrono::hours>(at) + 1h; }

}  // namespace

bool HourlyPeaks::add(Amount amount, Time at) {
  const auto its_end = end_of_hour(at);
  if (peaks.empty()) end = its_end;
  if (its_end > end) {
    const auto passed = std::min(static_cast<std::size_t>((its_end - end) / 1h), most_hours);
    peaks.resize(std::min(peaks.size(), most_hours - passed));
    peaks.insert(peaks.begin(), passed, Amount{});
    end = its_end;
  }
  const auto age = static_cast<std::size_t>((end - its_end) / 1h);
  if (age >= most_hours) return false;
  peaks.resize(std::max(peaks.size(), age + 1));
  if (amount <= peaks[age]) return false;
  peaks[age] = amount;
  return true;
}

void HourlyPeaks::remove_future_times(Time now) { end = std::min(end, end_of_hour(now)); }

Amount HourlyPeaks::reached_in(std::size_t hours, Duration within) const {
  std::array<Amount, most_hours> sorted{};
  std::ranges::copy(peaks | std::views::take(within / 1h), sorted.begin());
  std::ranges::nth_element(sorted, &sorted.at(hours - 1), std::greater{});
  return sorted.at(hours - 1);
}

std::size_t HourlyPeaks::sampled_hours() const {
  return peaks.size() - static_cast<std::size_t>(std::ranges::count(peaks, Amount{}));
}

}  // namespace plumb::sizing
