#pragma once

#include <vector>

#include "kube/base/resources.hpp"
#include "sizing/estimators/adaptive/tuning.hpp"

namespace plumb::sizing {

/// The highest amount in the current hour, and in each hour of `tuning::lasting_drop` before it.
struct HourlyPeaks {
  static constexpr std::size_t most_hours = tuning::lasting_drop / 1h + 1;

  /// Newest first. An hour without a sample is zero.
  std::vector<Amount> peaks;
  /// The end of the newest hour.
  Time end;

  /// Returns whether that hour's peak rose.
  bool add(Amount amount, Time at);
  void remove_future_times(Time now);

  /// The highest peak that this many of the latest hours have reached. Zero if there are fewer.
  Amount reached_in(std::size_t hours, Duration within = most_hours * 1h) const;
  std::size_t sampled_hours() const;

  bool operator==(const HourlyPeaks&) const = default;
};

}  // namespace plumb::sizing
