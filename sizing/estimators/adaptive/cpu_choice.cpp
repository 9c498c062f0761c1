#include "sizing/estimators/adaptive/cpu_choice.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"
#include "sizing/estimators/adaptive/tuning.hpp"

namespace plumb::sizing {
namespace {

/// Large spikes can make up so much of the unmet demand that the tolerance would cover ordinary
/// usage too. The 90th percentile keeps the request above that.
Amount steady_request(const ShortfallCurve& usage, const HistogramComparison& comparison,
                      Amount histogram) {
  const double unmet = usage.unmet(histogram);
  const double tolerated =
      tuning::tolerated_share_of_unmet * unmet + tuning::tolerated_share_of_demand * usage.mean();
  // The past has been a poor guide if two weeks' tolerance is used up, as when usage keeps growing.
  if (-comparison.spare_demand > tolerated * 14 * 24) return histogram;
  return std::min(histogram,
                  std::max(usage.least_request(unmet + tolerated), usage.percentile(0.9)));
}

/// Bursts lift the mean above the median, and a daily wave does not.
bool is_bursty(const ShortfallCurve& usage) {
  return truncated(usage.mean()) > times(usage.percentile(0.5), tuning::least_change);
}

}  // namespace

CpuChoice choose_cpu(const CpuHistory& usage, const HistogramComparison& comparison,
                     Amount histogram_target, Amount current, Amount floor) {
  floor = std::max(floor, Amount{1});
  const auto histogram = std::max({floor, histogram_target, comparison.request.cpu});
  const auto steady = std::max(floor, steady_request(usage.long_run, comparison, histogram));

  // A request that is low between bursts misses the start of each, and takes two resizes for each.
  // The histogram estimator's own decrease comes later, so this one may be one resize ahead of it.
  auto least = steady;
  if (comparison.spare_demand > 0 && is_bursty(usage.long_run))
    least = comparison.spare_resizes > -1 ? floor : std::clamp(current, floor, steady);

  // A burst shows in this percentile after 18 minutes, and stays in it for 48.
  auto recent = usage.recent.percentile(2.0 / 3);
  if (comparison.spare_resizes <= 0 && !usage.is_new_burst(recent))
    recent = std::min(recent, std::max(current, histogram));
  return {histogram, steady, least, std::max(least, recent)};
}

double cpu_cost(Amount request, const CpuBatch& batch, const CpuHistory& usage, Amount floor) {
  const double typical = std::max({usage.long_run.mean(), static_cast<double>(floor.value), 1.0});
  return (static_cast<double>(request.value) + tuning::shortfall_price * batch.unmet(request)) /
         typical;
}

}  // namespace plumb::sizing
