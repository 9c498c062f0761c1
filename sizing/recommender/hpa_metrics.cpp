#include "sizing/recommender/hpa_metrics.hpp"

#include "sizing/decrease/templates.hpp"
#include "sizing/hpa/hpa_rule.hpp"

namespace plumb::sizing {
namespace {

JudgedMetric judge_metric(const ScalingHpa& scaling, const kube::HpaMetric& metric,
                          const VpaView& view) {
  const auto as = [&](HpaCase rule, const Name& container = {}) {
    return JudgedMetric{scaling.hpa, &metric, rule, container};
  };
  if (!metric.is_utilization()) return as(HpaCase::average_value);
  const auto* const pod = view.newest_pod();
  const auto counted =
      pod ? containers_counted_by(metric, *pod) : std::vector<const kube::Container*>{};
  if (pod && (counted.empty() || !divides_by_container_requests(metric, *pod)))
    return as(HpaCase::other_metric);
  if (metric.resource == Resource::memory) return as(HpaCase::memory_utilization);
  for (const auto* const container : counted) {
    if (next_request(*pod, *container, Resource::cpu, view).value <= 0)
      return as(HpaCase::no_cpu_request, container->name);
  }
  return as(scaling.scales_same_pods ? HpaCase::cpu_utilization : HpaCase::different_pods);
}

}  // namespace

std::vector<const kube::Container*> containers_counted_by(const kube::HpaMetric& metric,
                                                          const kube::Pod& pod) {
  std::vector<const kube::Container*> counted;
  for (const auto& container : pod.containers) {
    if (container.role != kube::ContainerRole::init && metric.counts(container.name))
      counted.push_back(&container);
  }
  return counted;
}

std::vector<JudgedMetric> judge_metrics(const VpaView& view) {
  std::vector<JudgedMetric> judged;
  for (const auto& scaling : view.hpas) {
    if (scaling.hpa->spec.metrics.empty()) judged.push_back({scaling.hpa});
    for (const auto& metric : scaling.hpa->spec.metrics)
      judged.push_back(judge_metric(scaling, metric, view));
  }
  return judged;
}

}  // namespace plumb::sizing
