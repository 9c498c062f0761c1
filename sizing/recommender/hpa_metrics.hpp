#pragma once

#include "sizing/inventory/vpa_view.hpp"

// Which rule of `Fit` applies to one metric of a HorizontalPodAutoscaler.
namespace plumb::sizing {

/// The most cautious first.
enum class HpaCase : std::uint8_t {
  /// A container that the metric counts has no CPU request, so CPU is left alone.
  no_cpu_request,
  /// The HPA scales more or fewer pods than the VPA has, so CPU is left alone.
  different_pods,
  memory_utilization,
  cpu_utilization,
  average_value,
  /// The metric does not depend on the size of any container.
  other_metric,
};

struct JudgedMetric {
  kube::HpaPtr hpa;
  /// Null for an HPA that has no metric of CPU or memory.
  const kube::HpaMetric* metric = nullptr;
  HpaCase rule = HpaCase::other_metric;
  /// For `no_cpu_request`.
  Name container;
};

/// Every metric of every HPA. The result points into the view.
std::vector<JudgedMetric> judge_metrics(const VpaView& view);

/// The app containers and the native sidecars whose usage the metric adds up.
std::vector<const kube::Container*> containers_counted_by(const kube::HpaMetric& metric,
                                                          const kube::Pod& pod);

}  // namespace plumb::sizing
