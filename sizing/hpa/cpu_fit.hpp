#pragma once

#include <span>
#include <vector>

#include "kube/api/hpa.hpp"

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

  CpuFit(const kube::HpaSpec& hpa, const kube::HpaMetric& metric, Amount template_request,
         Amount p90, Amount peak);

  Amount request() const { return std::max(for_peak, std::min(in_template, for_p90)); }
};

/// One container's part in the request. `least` equals `most` if Plumb cannot change it.
struct CpuShare {
  Amount in_template;
  Amount least;
  Amount most;
  Amount demand;
};

/// Divides the request by the containers' demand. If it is below the template's, no container
/// grows. If it is above, none shrinks.
std::vector<Amount> divide_request(Amount request, std::span<const CpuShare> shares);

}  // namespace plumb::sizing
