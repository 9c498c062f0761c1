#include "sizing/limits/quota_usage.hpp"

#include <algorithm>

namespace plumb::sizing {
namespace {

/// During a resize a quota counts the larger size, unless the new one is infeasible.
std::vector<kube::ContainerChange> at_larger_size(const kube::Pod& pod) {
  std::vector<kube::ContainerChange> changes;
  if (pod.resize == kube::ResizeState::infeasible) return changes;
  for (std::size_t index = 0; index < pod.containers.size(); ++index) {
    const auto& spec = pod.containers[index].spec;
    auto larger = pod.containers[index].current();
    if (larger == spec) continue;
    for (const auto resource : all_resources) {
      larger.requests[resource] = std::max(larger.requests[resource], spec.requests[resource]);
      larger.limits[resource] = std::max(larger.limits[resource], spec.limits[resource]);
    }
    changes.push_back({index, larger});
  }
  return changes;
}

}  // namespace

QuotaClass QuotaClass::of(const kube::Pod& pod, std::span<const kube::ContainerChange> changes) {
  return {pod.priority_class, pod.has_deadline, qos_class(pod, changes) == QosClass::best_effort};
}

std::optional<bool> QuotaClass::is_in(const kube::Quota::Scope& scope) const {
  if (scope.name == "Terminating") return has_deadline;
  if (scope.name == "NotTerminating") return !has_deadline;
  if (scope.name == "BestEffort") return is_best_effort;
  if (scope.name == "NotBestEffort") return !is_best_effort;
  if (scope.name != "PriorityClass") return std::nullopt;
  const bool matches = scope.classes.empty()
                           ? !priority_class.empty()
                           : std::ranges::count(scope.classes, priority_class) > 0;
  return matches != scope.is_negated;
}

void QuotaUsage::add(const kube::Pod* pod, int sign) {
  if (!pod || pod->has_finished()) return;
  const auto changes = at_larger_size(*pod);
  const Group group{QuotaClass::of(*pod), pod->meta.deleting};
  auto& sum = sums_[group];
  for (const auto resource : all_resources) {
    sum.requests[resource] +=
        WideAmount{sign} * pod_total(*pod, changes, resource, Side::request).value;
    sum.limits[resource] +=
        WideAmount{sign} * pod_total(*pod, changes, resource, Side::limit).value;
  }
  if (sum == Sum{}) sums_.erase(group);
}

void QuotaUsage::replace(const kube::Pod* old, const kube::Pod* fresh) {
  add(fresh, +1);
  add(old, -1);
}

kube::QuotaPtr QuotaUsage::corrected(const kube::QuotaPtr& quota, Pods counted) const {
  Sum seen;
  for (const auto& entry : sums_) {
    const auto& group = entry.first;
    const auto holds = [&](const auto& scope) { return group.kind.is_in(scope).value_or(false); };
    if (group.is_terminating && counted == Pods::live) continue;
    if (!std::ranges::all_of(quota->scopes, holds)) continue;
    for (const auto resource : all_resources) {
      seen.requests[resource] += entry.second.requests[resource];
      seen.limits[resource] += entry.second.limits[resource];
    }
  }
  auto used = quota->used;
  for (const auto resource : all_resources) {
    const auto raise = [&](kube::ResourceList& list, WideAmount least) {
      if (saturated(least) > kube::amount_in(list, resource))
        list[resource] = kube::quantity_of(resource, saturated(least));
    };
    if (quota->hard.requests[resource]) raise(used.requests, seen.requests[resource]);
    if (quota->hard.limits[resource]) raise(used.limits, seen.limits[resource]);
  }
  if (used == quota->used) return quota;
  auto copy = std::make_shared<kube::Quota>(*quota);
  copy->used = used;
  return copy;
}

}  // namespace plumb::sizing
