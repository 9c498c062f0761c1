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

/// The demand of one pod more than `minReplicas`, if each uses as much as in quiet times.
Amount quiet_demand_above_minimum(const kube::HpaSpec& hpa, Amount p10) {
  if (hpa.min_replicas >= hpa.max_replicas) return {};
  return plus(p10, {p10.value / hpa.min_replicas});
}

/// Raising one request lowers the others' parts, so this looks for the sum that suits all.
std::vector<Amount> with_least_parts(const std::vector<Amount>& requests,
                                     std::span<const CpuShare> shares, Amount highest_sum) {
  const auto at = [&](Amount sum) {
    auto raised = requests;
    for (std::size_t index = 0; index < shares.size(); ++index) {
      const auto part = times(sum, shares[index].least_part);
      raised[index] = std::clamp(part, requests[index], shares[index].unchanged());
    }
    return raised;
  };
  auto too_low = saturated(sum_of(requests) - 1);
  auto enough = highest_sum;
  while (enough.value - too_low.value > 1) {
    const Amount middle{std::midpoint(too_low.value, enough.value)};
    (sum_of(at(middle)) > middle.value ? too_low : enough) = middle;
  }
  return at(enough);
}

}  // namespace

CpuFit::CpuFit(const kube::HpaSpec& hpa, const kube::HpaMetric& metric, Amount template_request,
               const CpuDemand::Figures& demand)
    : in_template(template_request),
      for_peak(request_to_serve(demand.peak, hpa.max_replicas, 80, metric)),
      for_p90(request_to_serve(demand.p90, hpa.min_replicas, 100, metric)),
      for_scale_in(request_to_serve(quiet_demand_above_minimum(hpa, demand.p10), hpa.min_replicas,
                                    100, metric)) {}

std::vector<Amount> divide_request(Amount request, std::span<const CpuShare> shares) {
  std::vector<Amount> unchanged;
  WideAmount in_template = 0;
  for (const auto& share : shares) {
    unchanged.push_back(share.unchanged());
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
  return grows ? at(enough) : with_least_parts(at(enough), shares, saturated(sum_of(unchanged)));
}

}  // namespace plumb::sizing
