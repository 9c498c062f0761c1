#include "sizing/estimators/adaptive/memory_cost.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {
namespace {

/// The chance that Student's t with two degrees of freedom exceeds `z`.
double heavy_tail(double z) { return (1 - z / std::sqrt(1 + z * z)) / 2; }

}  // namespace

MemoryCost::MemoryCost(const MemoryHistory& memory, Amount floor, Time now)
    : memory_(memory), floor_(std::max(floor, Amount{1 << 20})) {
  // Today's peak counts fully as a risk. But only the hours so far count as observed time.
  const double of_today =
      std::clamp(1 - to_seconds(memory.day_end - now) / to_seconds(24h), 0.001, 1.0);
  double peaks = 0;
  double means = 0;
  for (const auto& day : memory.days) {
    const double seen = &day == &memory.days.back() ? of_today : 1;
    days_seen_ += seen;
    peaks += seen * static_cast<double>(day.peak.value);
    means += seen * day.mean;
  }
  typical_peak_ = truncated(peaks / days_seen_);
  days_seen_ = std::max(days_seen_, 1.0);
  if (peaks > 0) peakiness_ = std::max(0.0, 1 - means / peaks);
  spread_ = tuning::peak_spread * std::sqrt(peakiness_) *
            (1 + 2 / static_cast<double>(memory.days.size()));
}

double MemoryCost::risk(Amount request) const {
  double sum = 0;
  for (const auto& day : memory_.days) {
    const auto peak = static_cast<double>(day.peak.value);
    sum += heavy_tail((static_cast<double>(request.value) - peak) / (peak * spread_ + 1));
  }
  return sum / days_seen_;
}

double MemoryCost::reservation(Amount request) const {
  return static_cast<double>(request.value) /
         static_cast<double>(std::max(typical_peak_, floor_).value);
}

double MemoryCost::operator()(Amount request) const {
  return reservation(request) + tuning::overrun_price * risk(request);
}

/// The cost has a local minimum just above each cluster of peaks. So this tries every step up to
/// the histogram estimator's margin above the highest.
Amount MemoryCost::cheapest() const {
  constexpr double step = 1.015;
  const auto highest = std::ranges::max(memory_.days, {}, &MemoryDay::peak).peak;
  const auto most = times(highest, tuning::full_headroom);
  // The days before say too little about a peak that is new, or that is growing.
  const double headroom =
      std::clamp(1 + 4 * spread_, tuning::least_headroom, tuning::full_headroom);
  auto best = std::max(floor_, times(memory_.held_peak(), headroom));
  double least = (*this)(best);
  for (auto request = best; request < most && reservation(request) < least;) {
    request = std::min(times(request, step), most);
    if (const double cost = (*this)(request); cost < least) {
      least = cost;
      best = request;
    }
  }
  return best;
}

}  // namespace plumb::sizing
