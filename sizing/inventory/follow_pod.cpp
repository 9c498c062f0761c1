#include "sizing/inventory/follow_pod.hpp"

#include <algorithm>

namespace plumb::sizing {
namespace {

using kube::Container;
using kube::Pod;

/// The pod's own cgroup has a limit only if every container has one.
bool limits_whole_pod(const Pod& pod, Resource resource) {
  return std::ranges::all_of(pod.containers, [&](const Container& container) {
    return container.spec.limits[resource].has_value();
  });
}

/// Without an earlier version, only the time of the last resize hints at the size at an OOM kill.
void estimate_from_first_version(Pod& pod) {
  for (auto& container : pod.containers.edit()) {
    if (!container.oom_kill) continue;
    auto& kill = *container.oom_kill;
    kill.size.is_exact = kill.finished >= pod.resized_at + unconfirmed_limit_is_doubted_for;
    const bool has_recovered = !container.is_stopped && kill.started < pod.resized_at;
    if (has_recovered || !limits_whole_pod(pod, Resource::memory)) continue;
    container.raised_from = kill.size;
    pod.limit_is_unconfirmed.memory = true;
  }
}

/// Whether a new OOM kill happened at the size from before the container's last increase. The
/// status can report the new size after the kernel has killed the container but before it exits.
bool was_killed_at_earlier_size(const kube::OomKill& kill, const Container& old,
                                const Pod& before) {
  constexpr Duration resize_and_kill_may_cross_for = 30s;
  if (!old.raised_from) return false;
  if (!before.limit_is_unconfirmed.memory)
    return kill.finished < before.resized_at + resize_and_kill_may_cross_for;
  const bool is_first = !old.oom_kill || old.oom_kill->finished <= before.resized_at;
  return is_first || kill.finished < before.resized_at + unconfirmed_limit_is_doubted_for;
}

bool has_new_kill(const Container& old, const Container& container) {
  return container.oom_kill &&
         (!old.oom_kill || container.oom_kill->finished > old.oom_kill->finished);
}

/// Whether the kubelet found the container running when it applied the size that it now shows.
bool was_resized_running(const Container& old, const Container& container, const Pod& before) {
  using enum kube::ResizeState;
  if (old.is_stopped) return false;
  return before.resize == in_progress || before.resize == error ||
         (!container.is_stopped && !has_new_kill(old, container));
}

/// `old` and `container` are the same one, in the earlier version and in the new.
void follow_size(const Container& old, Container& container, const Pod& before) {
  const bool is_doubted = before.limit_is_unconfirmed.memory;
  const auto had = kube::memory_size(old.current());
  const auto has = kube::memory_size(container.current());
  const bool is_killed = has_new_kill(old, container);
  const bool starts =
      !old.applied || old.is_stopped || container.is_stopped || container.restarts != old.restarts;
  container.limit_at_start = starts ? has.limit : old.limit_at_start;
  container.is_limit_at_start_unsure = !starts && old.is_limit_at_start_unsure;
  if (is_doubted || (!is_killed && container.spec == old.spec))
    container.raised_from = old.raised_from;
  if (is_killed) {
    auto& kill = *container.oom_kill;
    kill.size = was_killed_at_earlier_size(kill, old, before) ? *old.raised_from : had;
    if (container.raised_from) container.raised_from = kill.size;
  } else {
    container.oom_kill = old.oom_kill;
  }
  if (!container.raised_from && (has.request > had.request || has.limit > had.limit))
    container.raised_from = had;
}

bool is_unconfirmed(Resource resource, const Pod& before, const Pod& pod) {
  bool has_risen = false;
  for (std::size_t index = 0; index < pod.containers.size(); ++index) {
    const auto& old = before.containers[index];
    const auto& container = pod.containers[index];
    if (container.role == kube::ContainerRole::init) continue;
    const auto& had = old.current();
    const auto& has = container.current();
    const bool has_changed = has.limits[resource] != had.limits[resource] ||
                             has.requests[resource] != had.requests[resource];
    const bool is_as_asked = has.limits[resource] == container.spec.limits[resource];
    if (has_changed && is_as_asked && was_resized_running(old, container, before)) return false;
    has_risen |= had.limits[resource] && has.limits[resource] > had.limits[resource];
  }
  return before.limit_is_unconfirmed[resource] || (has_risen && limits_whole_pod(pod, resource));
}

/// A pod that crashes or fails its probe again and again is Ready for moments in between.
Time start_of_downtime(const Pod& before, const Pod& pod) {
  constexpr Duration counts_as_recovered_after = 2min;
  const bool had_recovered = before.ready_since && pod.ready_since != before.ready_since &&
                             pod.down_since - *before.ready_since >= counts_as_recovered_after;
  return had_recovered || pod.meta.deleting ? pod.down_since
                                            : std::min(before.down_since, pod.down_since);
}

}  // namespace

Pod follow_pod(const Pod* before, Pod pod) {
  if (!before || before->meta.uid != pod.meta.uid ||
      before->containers.size() != pod.containers.size()) {
    if (pod.resized_at != Time{}) estimate_from_first_version(pod);
    return pod;
  }
  pod.down_since = start_of_downtime(*before, pod);
  for (const auto resource : all_resources)
    pod.limit_is_unconfirmed[resource] = is_unconfirmed(resource, *before, pod);
  auto& containers = pod.containers.edit();
  for (std::size_t index = 0; index < containers.size(); ++index)
    follow_size(before->containers[index], containers[index], *before);
  return pod;
}

}  // namespace plumb::sizing
