#pragma once

#include "sizing/estimators/adaptive/adaptive_state.hpp"

namespace plumb::sizing {

/// Counts a reading towards the day's peak and mean. Says whether the peak rose.
bool add_reading(MemoryDays& memory, Amount used, Time at);

/// The same for a peak that is no reading, such as what an OOM kill is taken to mean.
bool add_peak(MemoryDays& memory, Amount peak, Time at);

/// The highest peak that is too young to be gambled on.
Amount held_peak(const MemoryDays& memory, Time now);

/// What each memory request would cost: the reservation, and the chance of a day above it.
///
/// Tomorrow's peak is taken to be one of the past days', blurred with heavy tails. The blur is wide
/// where peaks stand far above the mean, and narrow where usage is flat.
class MemoryCost {
 public:
  MemoryCost(const MemoryDays& memory, Amount floor, Time now);

  double operator()(Amount request) const;
  /// Among those that cover the held peak, and among all.
  Amount cheapest() const { return cheapest_from(held_peak_); }
  Amount cheapest_unheld() const { return cheapest_from({}); }

  /// The chance that a day's peak exceeds the request.
  double risk(Amount request) const;
  Amount typical_peak() const { return typical_peak_; }
  /// The share of a peak that lies above its day's mean.
  double crest() const { return crest_; }
  double blur() const;

 private:
  struct Peak {
    double bytes;
    double weight;
  };

  double reservation(Amount request) const;
  Amount cheapest_from(Amount least_peak) const;

  std::vector<Peak> peaks_;
  double total_weight_ = 0;
  double crest_ = 0;
  Amount typical_peak_;
  Amount floor_;
  Amount held_peak_;
};

}  // namespace plumb::sizing
