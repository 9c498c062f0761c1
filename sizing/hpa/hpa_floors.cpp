#include "sizing/hpa/hpa_floors.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/base/conditions.hpp"

namespace plumb::sizing {

HpaFloors::HpaFloors(const VpaView& view) : view_(view) {
  if (fits_to_hpas(view)) sizes_ = stated_hpa_sizes(view);
}

void HpaFloors::add(const Subject& subject, ResourceFloors& floors) const {
  const auto rule = hpa_rule_for(view_, subject.pod, subject.container, subject.resource);
  if (subject.resource == Resource::cpu && (rule.divides_by_request || rule.least_limit.value > 0))
    assume_ratio_if_unknown(subject, floors);
  if (rule.least_limit.value > 0) {
    floors.limit_for_hpa =
        std::min(rule.least_limit, std::max(subject.kept_limit, subject.stated.limit));
    // Only for CPU may this hold up the request. An OOM kill shows a memory limit that is too low.
    if (subject.resource == Resource::cpu)
      floors.limit.raise(floors.limit_for_hpa, SizeNote::limit_kept_for_hpa);
  }
  // A proportional rule does not follow usage, so it makes no loop with the HPA.
  if (!rule.divides_by_request ||
      view_.settings->recommender.is_sized_by_rule_only(subject.container, subject.resource)) {
    return;
  }
  if (subject.resource == Resource::cpu) {
    add_cpu_target(subject, floors);
  } else {
    floors.hpa_target = memory_target(subject);
  }
}

/// A limit that was kept over a lowered request says nothing about the template's ratio. A raise in
/// that ratio would multiply the limit.
void HpaFloors::assume_ratio_if_unknown(const Subject& subject, ResourceFloors& floors) const {
  if (subject.stated.request.value <= 0 && !view_.limits->bounds_pod_limit(subject.resource))
    floors.ratio = {{subject.own.limit.value / 2}, subject.own.limit};
}

void HpaFloors::add_cpu_target(const Subject& subject, ResourceFloors& floors) const {
  const auto size = size_for(sizes_, subject.container);
  const auto request = size.requests.cpu;
  floors.hpa_target.emplace();
  if (request.value <= 0 || subject.own.request.value <= 0) return;
  constexpr double band = 1.15;
  floors.hpa_target = {request, times(request, 1 / band), times(request, band)};
  // With a lower limit, a step in demand would be throttled until the HPA has scaled out.
  const auto limit = subject.stated.request.value > 0 ? subject.stated.limit : subject.own.limit;
  floors.limit_for_hpa = std::max(floors.limit_for_hpa, limit);
  // A container that is learning has the same floor, with a hold that gives the time left.
  if (size.is_learning && !subject.is_learning)
    floors.raise(subject.own, SizeNote::learning_demand);
}

/// The template's request, unless the pod has more. A pod that Plumb had lowered returns to it.
HpaTarget HpaFloors::memory_target(const Subject& subject) const {
  const auto& own = subject.own;
  auto raised = size_for(sizes_, subject.container).requests.memory;
  // Another recommender does not report OOM kills, but one lifts its target above the limit.
  const auto* const entry = kube::find(view_.vpa->recommendation(), subject.container);
  if (entry && own.limit.value > 0 && !find_condition(view_.vpa->status, "SizedForHpa")) {
    const auto target = kube::amount_in(entry->target, Resource::memory);
    if (target > own.limit) raised = target;
  }
  const auto request = std::max({own.request, subject.stated.request, raised});
  const bool is_unchanged = is_about_within(request, own.request) && raised < own.request;
  if (is_unchanged && !subject.is_restored) return {};
  return {request, request, largest_estimate};
}

}  // namespace plumb::sizing
