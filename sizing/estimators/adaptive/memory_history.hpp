#pragma once

#include "sizing/estimators/adaptive/hourly_peaks.hpp"

namespace plumb::sizing {

/// The memory of all a container's replicas over 24 hours.
struct MemoryDay {
  Time peak_at;
  Amount peak;
  /// In bytes.
  double mean = 0;

  bool operator==(const MemoryDay&) const = default;
};

/// The highest memory use of any replica, by day for three weeks and by hour for three days.
struct MemoryHistory {
  static constexpr std::size_t most_days = 21;

  /// Oldest first. Days without a sample are left out, so a monthly job remembers its last runs.
  std::vector<MemoryDay> days;
  /// The end of the last day, and the number of samples in it.
  Time day_end;
  std::int64_t samples = 0;
  HourlyPeaks hours;

  /// Counts a reading towards the peaks and the day's mean. Returns whether a peak rose.
  bool add_reading(Amount used, Time at);
  /// The same for a peak that was not measured, such as the one that an OOM kill counts as.
  bool add_peak(Amount peak, Time at);

  /// The peak that the target must cover: the highest within `tuning::peak_hold`, or within twice
  /// that time if usage was as high in another of those hours or on another day of the week.
  Amount held_peak() const;
  /// Whether usage was higher within `tuning::peak_hold` than in the hours before.
  bool is_rising() const;

  /// If usage has dropped for good, lowers the earlier days to it. Returns whether it has.
  bool follow_drop();

  bool operator==(const MemoryHistory&) const = default;
};

}  // namespace plumb::sizing
