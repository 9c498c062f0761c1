#include "cli/report/usage_shape.hpp"

#include "sizing/history/memory_peaks.hpp"

namespace plumb::sizing {
namespace {

std::optional<UsageShape> shape_of(Resource resource, const Histogram& histogram) {
  auto buckets = histogram.save().buckets;
  if (buckets.empty()) return std::nullopt;
  return UsageShape{resource, histogram.percentile(0.5), histogram.percentile(0.95),
                    histogram.percentile(1), std::move(buckets)};
}

}  // namespace

double UsageShape::share_from(Amount amount) const {
  double total = 0;
  double above = 0;
  for (const auto& [index, weight] : buckets) {
    total += weight;
    if (bucket_start(resource, index) >= amount) above += weight;
  }
  return above / total;
}

PerResource<std::optional<UsageShape>> usage_shapes(const kube::SavedHistory& saved) {
  return {shape_of(Resource::cpu, {Resource::cpu, saved.histograms.cpu}),
          shape_of(Resource::memory, MemoryPeaks{saved}.histogram({}))};
}

}  // namespace plumb::sizing
