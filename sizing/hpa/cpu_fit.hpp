#pragma once

#include <span>
#include <vector>

#include "kube/api/hpa.hpp"
#include "sizing/hpa/cpu_demand.hpp"

// The CPU requests for an HPA that scales on CPU utilization. Between `minReplicas` and
// `maxReplicas` the HPA reserves demand / utilization, whatever the request is. So a request other
// than the template's helps only at either end.
namespace plumb::sizing {

/// The request, summed over the containers that the metric counts.
struct CpuFit {
  Amount in_template;
  /// With this, the peak of demand needs 80% of `maxReplicas`.
  Amount for_peak;
  /// With this, `minReplicas` serve the 90th percentile of demand.
  Amount for_p90;
  /// A pod may use CPU without any traffic, so that demand grows with the replicas. With this, the
  /// HPA returns to `minReplicas` even if all of the quiet demand is of that kind.
  Amount for_scale_in;

  CpuFit(const kube::HpaSpec& hpa, const kube::HpaMetric& metric, Amount template_request,
         const CpuDemand::Figures& demand);

  Amount request() const {
    return std::max(request_for_demand(), std::min(in_template, for_scale_in));
  }
  Amount request_for_demand() const { return std::max(for_peak, std::min(in_template, for_p90)); }
};

/// One container's part in the request. `least` equals `most` if Plumb cannot change it.
struct CpuShare {
  Amount in_template;
  Amount least;
  Amount most;
  Amount demand;
  /// The fraction of the sum that it keeps while it has less than in the template.
  double least_part = 0;

  Amount unchanged() const { return std::clamp(in_template, least, most); }
};

/// Divides the request by the containers' demand. If it is below the template's, no container
/// grows. If it is above, none shrinks. The sum is higher where `least` or `least_part` needs that.
std::vector<Amount> divide_request(Amount request, std::span<const CpuShare> shares);

}  // namespace plumb::sizing
