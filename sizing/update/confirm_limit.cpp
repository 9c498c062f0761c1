#include "sizing/update/confirm_limit.hpp"

#include <algorithm>

namespace plumb::sizing {
namespace {

/// These take about 100 s. Later tries are spaced out, and go only to a running container.
constexpr int quick_tries = 51;
constexpr Duration between_later_tries = 5min;

/// A kubelet polls its containers once a second, and a busy pod's next resize waits for that.
/// Back-to-back tries would always start the container just after a poll, and a quick OOM kill
/// would come before the next poll. So tries come in pairs. The first starts the container in an
/// idle pod, each time at another point of the second. The second is pending at the next poll.
Time next_try_while_stopped(const ActionTracker::Entry& entry) {
  constexpr Duration until_kubelet_is_idle = 3500ms;
  const bool pair_is_complete = entry.confirmations % 2 == 1;
  if (!pair_is_complete) return entry.last_confirmation;
  return entry.last_confirmation + until_kubelet_is_idle + (entry.confirmations * 309ms) % 1s;
}

bool is_down_or_killed_since_resize(const kube::Pod& pod, Time now) {
  return std::ranges::any_of(pod.containers, [&](const kube::Container& container) {
    const auto& kill = container.oom_kill;
    return kill && now - kill->finished < oom_stays_urgent &&
           (container.is_stopped || kill->finished >= pod.resized_at);
  });
}

bool kubelet_has_taken_spec(const kube::Pod& pod) {
  const auto shows_limits = [&](const kube::Container& container) {
    return std::ranges::all_of(all_resources, [&](Resource resource) {
      return !pod.limit_is_unconfirmed[resource] || container.role == kube::ContainerRole::init ||
             container.spec.limits[resource] == container.current().limits[resource];
    });
  };
  return !is_resizing(pod) && std::ranges::all_of(pod.containers, shows_limits);
}

/// A running container is best, whichever it is: the kubelet sets the pod's cgroup for all.
std::optional<std::size_t> container_to_resize(const kube::Pod& pod, Resource resource,
                                               bool is_failing) {
  std::optional<std::size_t> victim;
  for (std::size_t index = 0; index < pod.containers.size(); ++index) {
    const auto& container = pod.containers[index];
    if (container.role == kube::ContainerRole::init) continue;
    if (!container.is_stopped && !container.restarts_on_resize[resource]) return index;
    if (is_failing && container.oom_kill) victim = index;
  }
  return victim;
}

/// The least change that the API server accepts. A lower memory limit comes last, since the kubelet
/// may refuse it.
Changes least_change(const kube::Pod& pod, std::size_t index, Resource resource,
                     const NamespaceLimits& limits) {
  struct Step {
    std::int64_t request;
    std::int64_t limit;
  };
  const auto& spec = pod.containers[index].spec;
  const auto moved = [&](const kube::ResourceList& list, std::int64_t by) {
    return kube::quantity_of(resource, {kube::amount_in(list, resource).value + by});
  };
  for (const auto [request, limit] : {Step{0, 1}, Step{1, 1}, Step{-1, 0}, Step{-1, -1}}) {
    Changes changes{{index}};
    if (request != 0) changes[0].resources.requests[resource] = moved(spec.requests, request);
    if (limit != 0) changes[0].resources.limits[resource] = moved(spec.limits, limit);
    if (qos_class(pod, changes) == qos_class(pod) && !find_violation(pod, changes, limits))
      return changes;
  }
  return {};
}

std::optional<Action> confirmation_of(Resource resource, const kube::PodPtr& pod,
                                      const PlanInputs& inputs, PlanClock& clock) {
  if (!pod->limit_is_unconfirmed[resource] || !kubelet_has_taken_spec(*pod)) return std::nullopt;
  const bool is_failing =
      resource == Resource::memory && is_down_or_killed_since_resize(*pod, inputs.now);
  const auto index = container_to_resize(*pod, resource, is_failing);
  if (!index) return std::nullopt;

  Action action{.pod = pod, .need = {.after_oom = is_failing}, .confirms_limit = true};
  const auto& entry = inputs.tracker.entry(*pod);
  const bool is_stopped = pod->containers[*index].is_stopped;
  const bool is_quick = entry.confirmations < quick_tries;
  if (is_quick && is_stopped && !clock.has_come(next_try_while_stopped(entry))) return std::nullopt;
  const bool may_try =
      entry.refused.empty() &&
      (is_quick || (!is_stopped && clock.has_come(entry.last_confirmation + between_later_tries)));
  if (may_try) action.changes = least_change(*pod, *index, resource, *inputs.view.limits);
  return is_failing || !action.changes.empty() ? std::optional{std::move(action)} : std::nullopt;
}

}  // namespace

std::optional<Action> confirmation_for(const kube::PodPtr& pod, const PlanInputs& inputs,
                                       PlanClock& clock) {
  auto action = confirmation_of(Resource::memory, pod, inputs, clock);
  return action ? action : confirmation_of(Resource::cpu, pod, inputs, clock);
}

}  // namespace plumb::sizing
