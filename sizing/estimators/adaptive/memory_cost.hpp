#pragma once

#include "sizing/estimators/adaptive/memory_history.hpp"

namespace plumb::sizing {

/// What each memory request would cost: the reservation, and the chance of a day above it.
///
/// Tomorrow's peak is modelled as a past day's peak plus heavy-tailed noise. The noise has a wide
/// spread if peaks are far above the mean, or if few days are known.
class MemoryCost {
 public:
  /// `memory` must have a day, and must outlive this object.
  MemoryCost(const MemoryHistory& memory, Amount floor, Time now);

  double operator()(Amount request) const;
  /// The cheapest request that covers the held peak.
  Amount cheapest() const;

  /// The chance that a day's peak exceeds the request.
  double risk(Amount request) const;
  Amount typical_peak() const { return typical_peak_; }
  /// The share of a peak that lies above its day's mean.
  double peakiness() const { return peakiness_; }
  double spread() const { return spread_; }

 private:
  double reservation(Amount request) const;

  const MemoryHistory& memory_;
  Amount floor_;
  double days_seen_ = 0;
  Amount typical_peak_;
  double peakiness_ = 0;
  double spread_ = 0;
};

}  // namespace plumb::sizing
