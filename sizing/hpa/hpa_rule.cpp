#include "sizing/hpa/hpa_rule.hpp"

#include "sizing/base/exact.hpp"

namespace plumb::sizing {

bool fits_to_hpas(const VpaView& view) {
  return !view.hpas.empty() && view.settings->hpa_mode == HpaMode::fit;
}

Amount limit_to_reach(const kube::HpaMetric& metric) {
  return saturated((WideAmount{metric.average_value.value} * 3 + 1) / 2);
}

bool divides_by_container_requests(const kube::HpaMetric& metric, const kube::Pod& pod) {
  const bool uses_pod_level =
      metric.container.empty() && pod.pod_level && pod.pod_level->requests[metric.resource];
  return metric.is_utilization() && !uses_pod_level;
}

HpaRule hpa_rule_for(const VpaView& view, const kube::Pod& pod, const Name& container,
                     Resource resource) {
  HpaRule rule;
  for (const auto& [hpa, scales_same_pods] : view.hpas) {
    for (const auto& metric : hpa->spec.metrics) {
      if (metric.resource != resource || !metric.counts(container)) continue;
      rule.divides_by_request |= divides_by_container_requests(metric, pod);
      rule.least_limit = std::max(rule.least_limit, limit_to_reach(metric));
    }
  }
  rule.divides_by_request &= view.settings->hpa_mode != HpaMode::ignore;
  return rule;
}

std::vector<HpaSize> stated_hpa_sizes(const VpaView& view) {
  return hpa_sizes_in(view.assumed ? view.assumed->conditions : view.vpa->status.conditions);
}

HpaSize size_for(std::span<const HpaSize> sizes, const Name& container) {
  const auto found = std::ranges::find(sizes, container, &HpaSize::container);
  return found == sizes.end() ? HpaSize{container} : *found;
}

kube::VpaSpec with_boosts_limited_by_hpas(const VpaView& view, const kube::Pod& pod) {
  auto spec = view.vpa->spec;
  if (!fits_to_hpas(view)) return spec;
  for (const auto& container : pod.containers) {
    if (!hpa_rule_for(view, pod, container.name, Resource::cpu).divides_by_request) continue;
    auto policy = spec.policy_for(container.name);
    policy.container = container.name;
    policy.boost = kube::StartupBoost{kube::CpuBoost{.duration = 0s}};
    spec.policies.insert(spec.policies.begin(), std::move(policy));
  }
  return spec;
}

}  // namespace plumb::sizing
