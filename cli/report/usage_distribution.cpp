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

std::optional<UsageDistribution> usage_distribution(const kube::SavedHistory& saved,
                                                    Resource resource, std::optional<Amount> most) {
  const auto all = resource == Resource::cpu ? sizing::Histogram{resource, saved.histograms.cpu}
                                             : sizing::MemoryPeaks{saved}.histogram({});
  if (!most) return distribution_of(resource, all);
  auto kept = all.save();
  std::erase_if(kept.buckets, [&](const auto& bucket) {
    return sizing::bucket_start(resource, bucket.index) >= *most;
  });
  if (kept.buckets.empty()) return std::nullopt;
  return distribution_of(resource, {resource, kept});
}

}  // namespace plumb::cli::report
