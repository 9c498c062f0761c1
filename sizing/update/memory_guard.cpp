#include "sizing/update/memory_guard.hpp"

#include <algorithm>

#include "sizing/status/status.hpp"
#include "sizing/update/resize_changes.hpp"

namespace plumb::sizing {
namespace {

bool is_short_of_memory(const kube::Container& container, const kube::Vpa& vpa) {
  const auto& policy = vpa.spec.policy_for(container.name);
  const auto* const entry = kube::find(vpa.recommendation(), container.name);
  return vpa.spec.sizes(container) && !policy.off && policy.controlled.memory && entry &&
         entry->target.memory > container.spec.requests.memory;
}

/// Nothing if there is no cap, and the recommendation has just not risen yet.
std::optional<Hold> cap_on(const kube::Container& container, const ContainerSize& size,
                           const kube::Vpa& vpa) {
  const auto has = [&](SizeNote note) { return size.notes.has(Resource::memory, note); };
  using enum holds::MemoryCapReached::Cap;
  const auto capped_by = [&](auto cap) { return holds::MemoryCapReached{container.name, cap}; };
  if (has(SizeNote::lowered_to_own_limit)) return capped_by(own_limit);
  if (has(SizeNote::lowered_to_range_max) || has(SizeNote::scaled_to_pod_range))
    return capped_by(limit_range);
  const auto* const entry = kube::find(vpa.recommendation(), container.name);
  const bool is_capped = entry && entry->target.memory < entry->uncapped_target.memory;
  if (!is_capped && !has(SizeNote::lowered_to_max_allowed)) return std::nullopt;
  const auto& most = vpa.spec.policy_for(container.name).max_allowed.memory;
  if (most && size.wanted.requests.memory >= most) return capped_by(max_allowed);
  return capped_by(is_capped_by_nodes(vpa.status) ? largest_node : flag);
}

}  // namespace

std::optional<Hold> check_memory_limits(const Action& action,
                                        std::span<const kube::ContainerUsage> usage) {
  for (const auto& change : action.changes) {
    const auto& name = action.pod->containers[change.index].name;
    const auto sample = std::ranges::find(usage, name, &kube::ContainerUsage::container);
    if (sample == usage.end() || !lowers_memory_limit(*action.pod, change)) continue;
    if (sample->used.memory >= kube::amount_in(change.resources.limits, Resource::memory)) {
      return holds::MemoryInUse{name};
    }
  }
  return std::nullopt;
}

std::optional<Hold> find_memory_cap(const kube::Pod& pod, const PodSize& size, const kube::Vpa& vpa,
                                    Time now) {
  for (const auto& sized : size.containers) {
    const auto& container = pod.containers[sized.index];
    if (!container.oom_kill || now - container.oom_kill->finished >= oom_stays_urgent) continue;
    const auto& killed_at = container.oom_kill->size;
    const bool has_grown_since =
        !killed_at.is_exact || killed_at.request < kube::memory_size(container.current()).request;
    if (!sized.wanted.requests.memory || has_grown_since) continue;
    if (auto cap = cap_on(container, sized, vpa)) return cap;
  }
  return std::nullopt;
}

bool is_being_oom_killed(const VpaView& view, Time now) {
  bool is_killed = false;
  view.for_each_controlled_pod([&](const kube::Pod& pod) {
    is_killed |= std::ranges::any_of(pod.containers, [&](const kube::Container& container) {
      return container.oom_kill && now - container.oom_kill->finished < oom_stays_urgent;
    });
  });
  return is_killed;
}

std::optional<Hold> find_injected_victim(const kube::Pod& pod, const kube::Vpa& vpa, Time now) {
  for (const auto& container : pod.containers) {
    const auto& kill = container.oom_kill;
    if (container.is_injected && kill && now - kill->finished < oom_stays_urgent &&
        is_short_of_memory(container, vpa)) {
      return holds::InjectedContainer{container.name};
    }
  }
  return std::nullopt;
}

}  // namespace plumb::sizing
