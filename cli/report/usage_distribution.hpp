#pragma once

#include <optional>
#include <vector>

#include "kube/api/checkpoint.hpp"

namespace plumb::cli::report {

/// The distribution of a container's usage of one resource: CPU by sample, and memory by the peak
/// of each pod and window. Recent usage weighs more.
struct UsageDistribution {
  Resource resource = Resource::cpu;
  Amount median;
  Amount p95;
  Amount peak;
  /// Never empty, and in rising order.
  std::vector<kube::SavedHistogram::Bucket> buckets;

  /// The share of usage that was at least `amount`. The bucket that contains `amount` is left out.
  double share_from(Amount amount) const;
};

/// Nothing for a resource without samples. Usage above `most` is left out.
std::optional<UsageDistribution> usage_distribution(const kube::SavedHistory& saved,
                                                    Resource resource,
                                                    std::optional<Amount> most = std::nullopt);

}  // namespace plumb::cli::report
