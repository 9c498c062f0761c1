#pragma once

#include <optional>
#include <vector>

#include "kube/api/checkpoint.hpp"

namespace plumb::cli::report {

/// How a container's use of one resource is spread: CPU by sample, and memory by the peak of each
/// pod and window. Recent use weighs more.
struct UsageDistribution {
  Resource resource = Resource::cpu;
  Amount median;
  Amount p95;
  Amount peak;
  /// Never empty, and in rising order.
  std::vector<kube::SavedHistogram::Bucket> buckets;

  /// The share of use that was certainly at least `amount`, so without the bucket that straddles
  /// it.
  double share_from(Amount amount) const;
};

/// Nothing for a resource without samples.
PerResource<std::optional<UsageDistribution>> usage_distributions(const kube::SavedHistory& saved);

}  // namespace plumb::cli::report
