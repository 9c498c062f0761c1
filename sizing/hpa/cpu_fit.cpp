#include "sizing/hpa/cpu_fit.hpp"

#include <numeric>

#include "sizing/base/amounts.hpp"
#include "sizing/base/exact.hpp"

namespace plumb::sizing {
namespace {

/// The request with which that share of the replicas serves the demand at the HPA's target.
Amount request_to_serve(Amount demand, std::int32_t replicas, int percent_of_replicas,
                        const kube::HpaMetric& metric) {
  const auto divisor = WideAmount{replicas} * percent_of_replicas * metric.utilization_percent;
  return std::min(saturated((WideAmount{demand.value} * 100 * 100 + divisor - 1) / divisor),
                  largest_estimate);
}

WideAmount sum_of(std::span<const Amount> amounts) {
  return std::transform_reduce(amounts.begin(), amounts.end(), WideAmount{}, std::plus{},
                               [](Amount amount) { return WideAmount{amount.value}; });
}

}  // namespace

CpuFit::CpuFit(const kube::HpaSpec& hpa, const kube::HpaMetric& metric, Amount template_request,
               Amount p90, Amount peak)
    : in_template(template_request),
      for_peak(request_to_serve(peak, hpa.max_replicas, 80, metric)),
      for_p90(request_to_serve(p90, hpa.min_replicas, 100, metric)) {}

std::vector<Amount> divide_request(Amount request, std::span<const CpuShare> shares) {
  std::vector<Amount> unchanged;
  WideAmount in_template = 0;
  for (const auto& share : shares) {
    unchanged.push_back(std::clamp(share.in_template, share.least, share.most));
    in_template += share.in_template.value;
  }
  const bool grows = request.value > sum_of(unchanged);
  if (!grows && request.value >= in_template) return unchanged;

  const auto at = [&](double factor) {
    auto requests = unchanged;
    for (std::size_t index = 0; index < shares.size(); ++index) {
      const auto& share = shares[index];
      const auto wanted = times(std::max(share.demand, Amount{1}), factor);
      requests[index] = grows ? std::clamp(wanted, unchanged[index], share.most)
                              : std::clamp(wanted, share.least, unchanged[index]);
    }
    return requests;
  };
  double too_low = 0;
  auto enough = static_cast<double>(request.value);
  for (int step = 0; step < 64; ++step) {
    const double middle = std::midpoint(too_low, enough);
    (sum_of(at(middle)) < request.value ? too_low : enough) = middle;
  }
  return at(enough);
}

}  // namespace plumb::sizing
