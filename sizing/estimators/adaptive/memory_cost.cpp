#include "sizing/estimators/adaptive/memory_cost.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/estimators/adaptive/cpu_cost.hpp"
#include "sizing/estimators/adaptive/tuning.hpp"

namespace plumb::sizing {
namespace {

constexpr Duration one_day = 24h;
constexpr std::int64_t one_mebibyte = 1 << 20;

/// The chance that Student's t with two degrees of freedom exceeds `z`.
double heavy_tail(double z) { return (1 - z / std::sqrt(1 + z * z)) / 2; }

}  // namespace

bool add_peak(MemoryDays& memory, Amount peak, Time at) {
  peak = std::min(peak, largest_estimate);
  auto& days = memory.days;
  if (days.empty()) memory.end = at;
  if (at >= memory.end) {
    memory.end += ((at - memory.end) / one_day + 1) * one_day;
    memory.samples = 0;
    if (days.size() == MemoryDays::most_days) days.erase(days.begin());
    days.push_back({at, peak, tuning::assumed_mean_of_peak * static_cast<double>(peak.value)});
    return true;
  }
  if (peak <= days.back().peak) return false;
  days.back().peak = peak;
  days.back().peak_at = std::max(days.back().peak_at, at);
  return true;
}

bool add_reading(MemoryDays& memory, Amount used, Time at) {
  const bool has_risen = add_peak(memory, used, at);
  auto& today = memory.days.back();
  today.mean += (static_cast<double>(std::min(used, today.peak).value) - today.mean) /
                static_cast<double>(++memory.samples);
  return has_risen;
}

Amount held_peak(const MemoryDays& memory, Time now) {
  Amount highest;
  for (const auto& day : memory.days) {
    if (now - day.peak_at <= tuning::peak_hold) highest = std::max(highest, day.peak);
  }
  return highest;
}

MemoryCost::MemoryCost(const MemoryDays& memory, Amount floor, Time now)
    : floor_(std::max(floor, Amount{one_mebibyte})), held_peak_(held_peak(memory, now)) {
  double peaks = 0;
  double means = 0;
  peaks_.reserve(memory.days.size());
  for (auto days_back = std::ssize(memory.days); const auto& day : memory.days) {
    // Days without samples age nothing, so a monthly job remembers its last runs.
    const auto age = std::clamp<Duration>(now - day.peak_at, 0s, days_back * one_day);
    const double fade = 1 + to_seconds(age) / to_seconds(tuning::peak_fade);
    const Peak peak{static_cast<double>(day.peak.value), 1 / (fade * fade)};
    peaks_.push_back(peak);
    // Today's peak counts fully as a risk. But only the hours so far count as observed time.
    const double to_come = --days_back > 0 ? 0 : to_seconds(memory.end - now) / to_seconds(one_day);
    const double seen = peak.weight * std::clamp(1 - to_come, 0.001, 1.0);
    total_weight_ += seen;
    peaks += seen * peak.bytes;
    means += seen * day.mean;
  }
  if (peaks > 0) {
    peakiness_ = std::max(0.0, 1 - means / peaks);
    typical_peak_ = truncated(peaks / total_weight_);
  }
  total_weight_ = std::max(total_weight_, 1.0);
}

double MemoryCost::spread() const {
  return tuning::least_spread + tuning::spread_per_peakiness * peakiness_;
}

double MemoryCost::risk(Amount request) const {
  const double width = spread();
  double sum = 0;
  for (const auto& [bytes, weight] : peaks_) {
    sum += weight * heavy_tail((static_cast<double>(request.value) - bytes) / (bytes * width + 1));
  }
  return sum / total_weight_;
}

double MemoryCost::reservation(Amount request) const {
  return static_cast<double>(request.value) /
         static_cast<double>(std::max(typical_peak_, floor_).value);
}

double MemoryCost::operator()(Amount request) const {
  return reservation(request) + tuning::overrun_price * risk(request);
}

/// The cost has a local minimum just above each cluster of peaks. So this tries every level, until
/// the reservation alone costs more than the best so far.
Amount MemoryCost::cheapest_from(Amount least_peak) const {
  std::int64_t mebibytes = 1;
  const auto climb = [&] {
    mebibytes = next_level(mebibytes, tuning::memory_step_percent);
    return Amount{mebibytes * one_mebibyte};
  };
  auto request = climb();
  while (request < std::max(floor_, least_peak)) request = climb();

  auto best = floor_ >= least_peak ? floor_ : request;
  for (double least = (*this)(best); reservation(request) < least; request = climb()) {
    if (const double cost = (*this)(request); cost < least) {
      least = cost;
      best = request;
    }
  }
  return std::min(best, largest_estimate);
}

}  // namespace plumb::sizing
