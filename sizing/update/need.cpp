#include "sizing/update/need.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace plumb::sizing {
namespace {

using kube::amount_in;

/// A pod's status still shows an OOM kill after a resize has fixed it. So after a minute, only a
/// large increase of memory is urgent.
bool is_urgent_after_oom(const kube::Container& container, std::int64_t memory_gain,
                         const kube::VpaSpec& spec, const UpdateRules& rules, Time now) {
  if (!container.oom_kill || memory_gain <= 0) return false;
  const auto threshold = spec.evict_after_oom ? *spec.evict_after_oom : rules.quick_oom_threshold;
  const auto& kill = *container.oom_kill;
  const auto request = amount_in(container.current().requests, Resource::memory);
  const bool is_sizeable = static_cast<double>(memory_gain) >=
                           rules.update_threshold * static_cast<double>(request.value);
  return kill.finished - kill.started < threshold &&
         now - kill.finished < (is_sizeable ? oom_stays_urgent : 1min);
}

bool is_outside(const kube::ResourceList& requests, const ContainerSize& size, Resource resource) {
  if (!requests[resource]) return true;
  const auto request = amount_in(requests, resource);
  return request < amount_in(size.lower_bound, resource) ||
         (size.upper_bound[resource] && request > amount_in(size.upper_bound, resource));
}

/// Positive if the container would get more, and zero if the difference is rounding.
std::int64_t gain(const kube::Container& container, const ContainerSize& size, Resource resource) {
  if (!size.wanted.requests[resource]) return 0;
  const auto difference = amount_in(size.wanted.requests, resource).value -
                          amount_in(container.current().requests, resource).value;
  return std::abs(difference) <= size.rounding[resource].value ? 0 : difference;
}

void add_limit_rules(const kube::Pod& pod, const PodSize& size, Need& need) {
  for (const auto& sized : size.containers) {
    for (const auto resource : all_resources) {
      if (!sized.breaks_limit_rule[resource]) continue;
      const auto& has = pod.containers[sized.index].spec.limits[resource];
      // A lower limit does not help a pod to find a node.
      const bool lowers = !pod.node.empty() && (!has || sized.wanted.limits[resource] < has);
      (lowers ? need.lowers : need.raises) = true;
      need.is_for_limit_rule = need.is_outside_bounds = true;
    }
  }
}

bool holds_for(const kube::EvictionRequirement& requirement, const kube::Container& container,
               const ContainerSize& size) {
  return std::ranges::any_of(all_resources, [&](Resource resource) {
    if (!requirement.resources[resource]) return false;
    if (size.wanted.requests[resource] && !container.current().requests[resource]) return true;
    const auto change = gain(container, size, resource);
    return requirement.change == kube::EvictionRequirement::Change::target_higher ? change > 0
                                                                                  : change < 0;
  });
}

}  // namespace

bool Need::outranks(const Need& other) const {
  return std::tuple{is_urgent(), raises, change} >
         std::tuple{other.is_urgent(), other.raises, other.change};
}

Need need_of(const kube::Pod& pod, const PodSize& size, const kube::VpaSpec& spec,
             const UpdateRules& rules, Time now) {
  Need need;
  need.raises = need.is_outside_bounds = lacks_limit_for_hpa(pod, size);
  add_limit_rules(pod, size, need);
  if (!need.is_any() && differs_by_rounding_only(pod, size)) return {.has_its_size = true};
  PerResource<double> requested;
  PerResource<double> wanted;
  for (const auto& sized : size.containers) {
    const auto& container = pod.containers[sized.index];
    if (container.is_injected) continue;
    const auto& requests = container.current().requests;
    for (const auto resource : all_resources) {
      if (!sized.wanted.requests[resource]) continue;
      requested[resource] += static_cast<double>(amount_in(requests, resource).value);
      wanted[resource] += static_cast<double>(amount_in(sized.wanted.requests, resource).value);
      const auto change = gain(container, sized, resource);
      need.raises |= change > 0;
      need.lowers |= change < 0;
      // Bounds that exclude their own target must not evict a pod that is on target.
      need.is_outside_bounds |= change != 0 && is_outside(requests, sized, resource);
    }
    need.after_oom |=
        is_urgent_after_oom(container, gain(container, sized, Resource::memory), spec, rules, now);
  }
  for (const auto resource : all_resources) {
    need.change +=
        std::abs(requested[resource] - wanted[resource]) / std::max(requested[resource], 1.0);
  }
  return need;
}

std::optional<Time> due_from(const Need& need, const kube::Pod& pod, const UpdateRules& rules) {
  if (!need.is_any()) return std::nullopt;
  if (need.after_oom || need.is_outside_bounds) return Time{};
  // A pod that no node has room for has nothing to lose by asking for less.
  if (pod.node.empty() && need.lowers) return Time{};
  if (need.change < rules.update_threshold || !pod.started) return std::nullopt;
  return *pod.started + rules.lifetime_threshold;
}

bool meets_requirements(const kube::Pod& pod, const PodSize& size, const kube::VpaSpec& spec) {
  return std::ranges::any_of(size.containers, [&](const ContainerSize& sized) {
    return std::ranges::all_of(spec.eviction_requirements, [&](const auto& requirement) {
      return holds_for(requirement, pod.containers[sized.index], sized);
    });
  });
}

}  // namespace plumb::sizing
