#pragma once

#include "sizing/base/condition_state.hpp"
#include "sizing/inventory/vpa_view.hpp"

// What a VPA's HorizontalPodAutoscalers mean for the size of one pod.
namespace plumb::sizing {

/// Whether the VPA has an HPA, and its mode for that is `Fit`.
bool fits_to_hpas(const VpaView& view);

/// The most cautious rule of all HPAs and metrics, for one resource of one container.
struct HpaRule {
  /// An HPA divides usage by this request, so the request must not follow the pod's usage.
  bool divides_by_request = false;
  /// See `limit_to_reach`.
  Amount least_limit;
};

/// 1.5 times an `AverageValue`. With a much lower limit, pods could not make the HPA scale out.
Amount limit_to_reach(const kube::HpaMetric& metric);

/// Under `Ignore`, only `least_limit` is set.
HpaRule hpa_rule_for(const VpaView& view, const kube::Pod& pod, const Name& container,
                     Resource resource);

/// False if the HPA divides by the pod's own request in `spec.resources`, which Plumb never
/// changes.
bool divides_by_container_requests(const kube::HpaMetric& metric, const kube::Pod& pod);

/// What the recommender has stored in the VPA's status.
std::vector<HpaSize> stated_hpa_sizes(const VpaView& view);

/// Zeros for an unknown container.
HpaSize size_for(std::span<const HpaSize> sizes, const Name& container);

/// The VPA's spec for ending the pod's startup boosts. An HPA counts a pod once it is Ready, and
/// would take a boosted CPU request for low utilization. So under `Fit` a boost ends then.
kube::VpaSpec with_boosts_limited_by_hpas(const VpaView& view, const kube::Pod& pod);

}  // namespace plumb::sizing
