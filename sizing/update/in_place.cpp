#include "sizing/update/in_place.hpp"

#include <algorithm>

namespace plumb::sizing {
namespace {

using kube::ResizeState;

bool is_giving_back_cpu(const kube::Pod& pod) {
  return std::ranges::any_of(pod.containers, [](const kube::Container& container) {
    return container.spec.requests.cpu < container.current().requests.cpu;
  });
}

}  // namespace

ResizeState InPlace::answer_to(const kube::Pod& pod) {
  clock_.has_come(in_.tracker.entry(pod).earlier_answer_lasts_until);
  return in_.tracker.answer_to_resize(pod, in_.now);
}

bool InPlace::is_stuck(const kube::Pod& pod) {
  const auto answer = answer_to(pod);
  if (answer == ResizeState::infeasible || answer == ResizeState::unknown) return true;
  const auto since =
      std::max(in_.tracker.entry(pod).resizing_since.value_or(Time{}), pod.resize_since);
  return clock_.has_come(since + (answer == ResizeState::deferred ? in_.rules.deferred_timeout
                                                                  : in_.rules.in_progress_timeout));
}

Hold InPlace::resize_pending(const kube::Pod& pod, bool is_oom_victim) {
  const auto answer = answer_to(pod);
  if (answer == ResizeState::infeasible)
    return holds::ResizeInfeasible{pod.node, pod.resize_message, !in_.evicts()};
  if (answer == ResizeState::error)
    return holds::ResizeFailing{pod.node, pod.resize_message, awaits_lower_memory_limit(pod)};
  return holds::ResizePending{answer == ResizeState::deferred ? pod.node : Name{}, is_oom_victim};
}

std::optional<Hold> InPlace::foresee_refusal(const Action& action) const {
  if (!in_.view.server.can_resize(*action.pod))
    return holds::CannotResizeInPlace{why_not_resizable(in_.view.server)};
  // The API server goes by the spec alone.
  auto stated = *action.pod;
  for (auto& container : stated.containers.edit()) container.applied.reset();
  const auto from = qos_class(stated);
  const auto to = qos_class(stated, action.changes);
  if (from == to) return std::nullopt;
  return holds::ResizeRefused{Name{fmt::format("the pod's QOS class may not change from {} to {}",
                                               name_of(from), name_of(to))},
                              !in_.evicts(), true};
}

std::optional<Hold> InPlace::evict_instead(Action& action, Budget& budget, const Hold& why) {
  if (action.must_stay) return why;
  action.why_not_resized = Name{text_of(why).cause};
  return checks_.evict(action, budget);
}

std::optional<Hold> InPlace::decide(Action& action, Budget& budget) {
  const auto& pod = *action.pod;
  // A sidecar that is killed as it starts keeps the pod Pending, and can be resized there.
  if (pod.phase == kube::PodPhase::pending && !action.need.is_victim()) return holds::PodPending{};
  if (auto refusal = foresee_refusal(action))
    return in_.evicts() && action.need.is_any() ? evict_instead(action, budget, *refusal) : refusal;
  if (is_resizing(pod)) return decide_while_resizing(action, budget);
  const auto& entry = in_.tracker.entry(pod);
  if (!entry.refused.empty()) return decide_after_refusal(action, budget);
  if (entry.met_memory_in_use()) {
    auto rest = without_lower_limits(action);
    if (action.need.raises && differs_from_spec(pod, rest))
      return resize_in_part(action, std::move(rest), budget);
  }
  return checks_.resize(action, budget);
}

std::optional<Hold> InPlace::decide_while_resizing(Action& action, Budget& budget) {
  const auto& pod = *action.pod;
  const auto answer = answer_to(pod);
  const bool lacks_room = answer == ResizeState::infeasible || answer == ResizeState::deferred;
  if (answer == ResizeState::error && awaits_lower_memory_limit(pod))
    return decide_while_limit_waits(action, budget);
  // Urgent memory does not wait for CPU that the node lacks.
  if (lacks_room && action.need.is_urgent()) {
    if (action.need.is_rescue) action.changes = with_pending_cpu(pod, std::move(action.changes));
    auto memory = without_more_cpu(pod, action.changes);
    if (memory != action.changes && differs_from_spec(pod, memory))
      return resize_in_part(action, std::move(memory), budget);
  }
  // Asking for more than the node has already refused would only restart the eviction timeout.
  const bool could_take_more = !lacks_room || (answer == ResizeState::deferred && !in_.evicts());
  // The part that was withheld waits until the rest is applied.
  const auto& withheld = in_.tracker.entry(pod).withheld;
  const auto asked = kube::after_changes(pod, withheld);
  if (asks_for_less_than_spec(asked, action.changes) ||
      (could_take_more && differs_from_spec(asked, action.changes))) {
    return checks_.resize(action, budget);
  }
  // Evicting over the end of a boost would only bring a new boost.
  const bool ends_boost = in_.vpa().spec.has_boost() && is_giving_back_cpu(pod);
  const bool only_awaits_limit = !lacks_room && awaits_lower_memory_limit(pod);
  const bool is_victim = action.need.is_victim();
  if (!in_.evicts() || !action.need.is_any() || ends_boost || only_awaits_limit)
    return resize_pending(pod, is_victim);
  // The pod would be OOM-killed repeatedly while it waits.
  const bool cannot_wait =
      is_victim && answer == ResizeState::deferred && checks_.has_room_elsewhere(action, budget);
  if (cannot_wait || is_stuck(pod)) return evict_instead(action, budget, resize_pending(pod));
  return resize_pending(pod, is_victim);
}

/// The kubelet applies no part of a resize while the page cache is above a lower limit. That is no
/// reason to evict a healthy pod: the rest is sent alone, and then the limit again, to wait.
std::optional<Hold> InPlace::decide_while_limit_waits(Action& action, Budget& budget) {
  const auto& pod = *action.pod;
  auto rest = without_lower_limits(action);
  const bool limit_is_wanted = std::ranges::any_of(action.changes, [&](const auto& change) {
    return lowers_limit_of(pod.containers[change.index], change.resources.limits.memory);
  });
  if (!limit_is_wanted) {
    action.changes = std::move(rest);
    return checks_.resize(action, budget);
  }
  if (in_.tracker.entry(pod).met_memory_in_use())
    return resize_in_part(action, std::move(rest), budget);
  if (differs_from_spec(pod, action.changes)) return checks_.resize(action, budget);
  if (differs_from_applied(pod, rest)) return resize_in_part(action, std::move(rest), budget);
  return resize_pending(pod);
}

/// Kubernetes 1.33 refuses a whole resize for a lower memory limit.
std::optional<Hold> InPlace::decide_after_refusal(Action& action, Budget& budget) {
  const auto& pod = *action.pod;
  const auto& entry = in_.tracker.entry(pod);
  const auto evict = [&] {
    return evict_instead(action, budget, entry.refusal.value_or(holds::ResizeRefused{}));
  };
  if (!lowers_a_memory_limit(pod, entry.refused))
    return in_.evicts() ? evict() : checks_.resize(action, budget);
  if (!lowers_a_memory_limit(pod, action.changes)) return checks_.resize(action, budget);
  auto rest = without_lower_limits(action);
  // Only a replacement can give a Guaranteed pod less memory there.
  if (in_.evicts() && asks_for_less(action.changes, rest)) return evict();
  if (differs_from_spec(pod, rest)) return resize_in_part(action, std::move(rest), budget);
  return checks_.resize(action, budget);
}

/// A memory request stays too if it would be below usage, or too far from its limit for a
/// LimitRange.
Changes InPlace::without_lower_limits(const Action& action) const {
  const auto& pod = *action.pod;
  auto rest = keeping_memory_limits(pod, action.changes);
  if (in_.tracker.entry(pod).met_memory_in_use() || find_violation(pod, rest, *in_.view.limits))
    return keeping_memory_limits(pod, action.changes, true);
  return rest;
}

std::optional<Hold> InPlace::resize_in_part(Action& action, Changes part, Budget& budget) {
  action.withheld = std::exchange(action.changes, std::move(part));
  return checks_.resize(action, budget);
}

std::optional<Hold> InPlace::decide_confirmation(Action& action, Budget& budget) {
  constexpr int tries_before_eviction = 3;
  const auto& pod = *action.pod;
  const bool has_tried =
      action.changes.empty() || in_.tracker.entry(pod).confirmations >= tries_before_eviction;
  std::optional<Hold> eviction_hold;
  if (in_.evicts() && action.need.after_oom && has_tried) {
    Action eviction{UpdateMethod::eviction, action.pod, action.need};
    eviction_hold = evict_instead(eviction, budget, holds::LimitNotInForce{pod.meta.key.name});
    if (!eviction_hold) {
      action = std::move(eviction);
      return std::nullopt;
    }
  }
  if (action.changes.empty())
    return eviction_hold.value_or(holds::LimitNotInForce{pod.meta.key.name});
  return restarts_a_container(pod, action.changes) ? checks_.resize(action, budget)
                                                   : checks_.finish_resize(action);
}

}  // namespace plumb::sizing
