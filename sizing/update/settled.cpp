#include "sizing/update/settled.hpp"

#include <algorithm>

namespace plumb::sizing {
namespace {

using Advice = kube::ContainerRecommendation;

bool has_same_pods(const PodGroup& a, const PodGroup& b) {
  return a.pods == b.pods && a.controlled_by == b.controlled_by;
}

/// Caps keep amounts in their order, so the bounds may be compared before they are capped.
bool bounds_judge_alike(const Advice& a, const Advice& b, const kube::ResourceList& requests) {
  return std::ranges::all_of(all_resources, [&](Resource resource) {
    const auto request = kube::amount_in(requests, resource);
    const auto verdict = [&](const Advice& advice) {
      return std::array{
          advice.lower_bound[resource].has_value(), advice.upper_bound[resource].has_value(),
          request<kube::amount_in(advice.lower_bound, resource), request> kube::amount_in(
              advice.upper_bound, resource)};
    };
    return verdict(a) == verdict(b);
  });
}

bool advises_alike(const Advice& a, const Advice& b, const VpaView& view) {
  if (a.container != b.container || a.target != b.target || a.uncapped_target != b.uncapped_target)
    return false;
  // A LimitRange for whole pods scales each container's bounds by those of the others.
  if (view.limits->pod != RangeBounds{}) return a == b;
  bool is_alike = true;
  view.for_each_pod([&](const kube::Pod& pod) {
    const auto* const container = pod.find(a.container);
    if (container && !bounds_judge_alike(a, b, container->current().requests)) is_alike = false;
  });
  return is_alike;
}

}  // namespace

bool stays_settled(const VpaView& before, const VpaView& after) {
  // The end of a pause can give a pinned pod more to do.
  if (after.settings->pin && before.pauses_at(Time{}) != after.pauses_at(Time{})) return false;
  if (before.limits != after.limits || before.server != after.server ||
      *before.settings != *after.settings || before.sizes != after.sizes ||
      before.template_owner != after.template_owner || before.hpas != after.hpas ||
      !std::ranges::equal(before.groups, after.groups, has_same_pods)) {
    return false;
  }
  if (before.vpa == after.vpa) return true;
  const auto& old = *before.vpa;
  const auto& fresh = *after.vpa;
  return old.meta.generation == fresh.meta.generation &&
         old.status.conditions == fresh.status.conditions &&
         std::ranges::equal(
             old.recommendation(), fresh.recommendation(),
             [&](const Advice& a, const Advice& b) { return advises_alike(a, b, after); });
}

}  // namespace plumb::sizing
