#pragma once

#include "sizing/estimators/adaptive/cpu_history.hpp"
#include "sizing/estimators/adaptive/histogram_comparison.hpp"

namespace plumb::sizing {

/// The CPU request that suits a container now, and the steps that lead to it.
struct CpuChoice {
  /// What the histogram estimator recommends, or what a pod would still have from it, if more.
  Amount histogram;

  /// The least request that leaves about as little demand unmet as that one.
  Amount steady;
  /// `steady`, or less between bursts while following them has left less demand unmet.
  Amount least;
  /// `least`, or more during a burst.
  Amount wanted;
};

/// `current` is the target in force, and `floor` the container's share of the minimum for a pod.
CpuChoice choose_cpu(const CpuHistory& usage, const HistogramComparison& comparison,
                     Amount histogram_target, Amount current, Amount floor);

/// What the request would have cost while the batch was measured.
double cpu_cost(Amount request, const CpuBatch& batch, const CpuHistory& usage, Amount floor);

}  // namespace plumb::sizing
