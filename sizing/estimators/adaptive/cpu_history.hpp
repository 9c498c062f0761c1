#pragma once

#include "sizing/estimators/adaptive/hourly_peaks.hpp"
#include "sizing/estimators/adaptive/shortfall_curve.hpp"

namespace plumb::sizing {

/// The CPU use of a container's replicas, over days and over the last hour or so.
struct CpuHistory {
  ShortfallCurve long_run;
  ShortfallCurve recent;
  /// The 90th percentile of `recent`.
  HourlyPeaks hours;

  void add(const CpuBatch& batch, Duration span, Time at);
  /// If usage has dropped for good, lowers `long_run` to it. Returns whether it has.
  bool follow_drop();

  /// Whether usage at that level is far above that of the last three days, but for the last hours.
  bool is_new_burst(Amount level) const;

  bool operator==(const CpuHistory&) const = default;
};

}  // namespace plumb::sizing
