#pragma once

#include "sizing/estimators/adaptive/adaptive_state.hpp"

namespace plumb::sizing {

/// Counts a reading towards the day's peak and mean. Returns whether the peak rose.
bool add_reading(MemoryDays& memory, Amount used, Time at);

/// The same for a peak that was not measured, such as the one that an OOM kill counts as.
bool add_peak(MemoryDays& memory, Amount peak, Time at);

/// The highest peak within `tuning::peak_hold`. The target must cover it.
Amount held_peak(const MemoryDays& memory, Time now);

/// What each memory request would cost: the reservation, and the chance of a day above it.
///
/// Tomorrow's peak is modelled as a past day's peak plus heavy-tailed noise. The noise has a wide
/// spread if peaks are far above the mean, and a narrow one if usage is flat.
class MemoryCost {
 public:
  MemoryCost(const MemoryDays& memory, Amount floor, Time now);

  double operator()(Amount request) const;
  /// The cheapest request that covers `held_peak`, and the cheapest of all.
  Amount cheapest() const { return cheapest_from(held_peak_); }
  Amount cheapest_unheld() const { return cheapest_from({}); }

  /// The chance that a day's peak exceeds the request.
  double risk(Amount request) const;
  Amount typical_peak() const { return typical_peak_; }
  /// The share of a peak that lies above its day's mean.
  double peakiness() const { return peakiness_; }
  double spread() const;

 private:
  struct Peak {
    double bytes;
    double weight;
  };

  double reservation(Amount request) const;
  Amount cheapest_from(Amount least_peak) const;

  std::vector<Peak> peaks_;
  double total_weight_ = 0;
  double peakiness_ = 0;
  Amount typical_peak_;
  Amount floor_;
  Amount held_peak_;
};

}  // namespace plumb::sizing
