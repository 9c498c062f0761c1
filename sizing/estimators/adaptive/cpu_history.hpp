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

  /// Whether most of the demand above this request is recent, so the burst is not a usual one.
  bool has_new_demand_above(Amount request) const;

  bool operator==(const CpuHistory&) const = default;
};

}  // namespace plumb::sizing
