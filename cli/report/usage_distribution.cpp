#include "cli/report/usage_distribution.hpp"

#include "sizing/history/memory_peaks.hpp"

namespace plumb::cli::report {
namespace {

std::optional<UsageDistribution> distribution_of(Resource resource,
                                                 const sizing::Histogram& histogram) {
  auto buckets = histogram.save().buckets;
  if (buckets.empty()) return std::nullopt;
  return UsageDistribution{resource, histogram.percentile(0.5), histogram.percentile(0.95),
                           histogram.percentile(1), std::move(buckets)};
}

}  // namespace

double UsageDistribution::share_from(Amount amount) const {
  double total = 0;
  double above = 0;
  for (const auto& [index, weight] : buckets) {
    total += weight;
    if (sizing::bucket_start(resource, index) >= amount) above += weight;
  }
  return above / total;
}

PerResource<std::optional<UsageDistribution>> usage_distributions(const kube::SavedHistory& saved) {
  return {distribution_of(Resource::cpu, {Resource::cpu, saved.histograms.cpu}),
          distribution_of(Resource::memory, sizing::MemoryPeaks{saved}.histogram({}))};
}

}  // namespace plumb::cli::report
