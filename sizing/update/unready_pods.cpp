#include "sizing/update/unready_pods.hpp"

#include <algorithm>

namespace plumb::sizing {
namespace {

/// The epoch if no resize can have restarted it.
Time restarted_by_resize_at(const kube::Pod& pod) {
  const bool may_restart = std::ranges::any_of(pod.containers, [](const kube::Container& one) {
    return one.restarts_on_resize != PerResource<bool>{};
  });
  return may_restart ? pod.resized_at : Time{};
}

bool has_pod_created_since(const VpaView& view, Time time) {
  const auto* const newest = view.newest_pod();
  return newest && newest->meta.created >= std::chrono::floor<std::chrono::seconds>(time);
}

}  // namespace

bool is_down_after_oom(const Action& action) {
  // A readiness probe takes a while to fail, and the kubelet takes a while to report the kill.
  constexpr Duration readiness_may_lag = 1min;
  const auto& pod = *action.pod;
  if (action.need.ends_failed_trial && !pod.ready_since) return true;
  return action.need.after_oom && !pod.ready_since &&
         std::ranges::any_of(pod.containers, [&](const kube::Container& container) {
           const auto& kill = container.oom_kill;
           return kill &&
                  (container.is_stopped || kill->finished + readiness_may_lag >= pod.down_since);
         });
}

std::optional<Hold> UnreadyPods::hold_on(const kube::Pod& pod, PlanClock& clock) {
  if (!clock.has_come(std::max(pod.down_since, restarted_by_resize_at(pod)) + recovery_takes))
    return holds::PodNotReady{pod.meta.key.name};
  // An action with an unknown outcome is repeated. It is the one that the others wait for.
  if (in_.tracker.entry(pod).in_doubt_since) return std::nullopt;
  if (has_passed_one_ || !clock.has_come(last_open_disruption() + recovery_takes))
    return holds::PodNotReady{pod.meta.key.name, true};
  return std::nullopt;
}

Time UnreadyPods::last_open_disruption() {
  if (last_open_disruption_) return *last_open_disruption_;
  // Between an evicted pod and its replacement the cache shows neither. Counting pods is not
  // enough to see that: a DaemonSet's pod on a tainted node is live, but is not wanted.
  const auto evicted_at = in_.tracker.last_eviction();
  Time last = has_pod_created_since(in_.view, evicted_at) ? Time{} : evicted_at;
  for (const auto& group : in_.view.groups) {
    if (std::ranges::count_if(group.pods, &kube::Pod::is_live) < group.wanted_pods)
      last = std::max(last, evicted_at);
    for (const auto& pod : group.pods) {
      if (pod->has_finished()) continue;
      const auto& entry = in_.tracker.entry(*pod);
      if (pod->meta.deleting) {
        last = std::max(last, pod->down_since);
      } else if (entry.acted_on && entry.disrupts) {
        last = std::max(last, in_.now);
      } else if (!pod->ready_since || restart_is_pending(*pod)) {
        const auto began = pod->ready_since ? Time{} : std::min(pod->meta.created, pod->down_since);
        last = std::max({last, began, restarted_by_resize_at(*pod)});
        if (restart_is_pending(*pod)) last = std::max(last, entry.resizing_since.value_or(Time{}));
      }
    }
  }
  return last_open_disruption_.emplace(last);
}

}  // namespace plumb::sizing
