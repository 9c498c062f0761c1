#include "sizing/update/pod_assessor.hpp"

#include "sizing/pod/boost.hpp"
#include "sizing/status/status.hpp"
#include "sizing/update/confirm_limit.hpp"
#include "sizing/update/memory_guard.hpp"

namespace plumb::sizing {
namespace {

Leave why_not_controlled(const PodGroup& group, kube::UpdateMode mode) {
  using enum Leave::Reason;
  if (!group.controlled_by.empty()) return {.reason = other_vpa, .vpa = group.controlled_by};
  return {mode == kube::UpdateMode::off ? mode_off : not_owned};
}

Leave why_not_due(const Need& need, std::optional<Time> due, const PlanInputs& inputs) {
  using enum Leave::Reason;
  if (inputs.vpa().recommendation().empty()) return {no_recommendation};
  if (!need.is_any()) return {need.has_its_size ? has_its_size : same_requests};
  return {need.change < inputs.rules.update_threshold ? change_too_small : too_young, due};
}

/// A resize that the kubelet has not applied is taken back once its size is no longer wanted.
bool has_outdated_resize(const kube::Pod& pod, const PodSize& size, const Changes& withheld) {
  using enum kube::ResizeState;
  if (size.containers.empty()) return false;
  if (pod.resize == infeasible || pod.resize == deferred)
    return asks_for_less_than_spec(pod, size.changes());
  return pod.resize == error || (!withheld.empty() && lowers_a_memory_limit(pod, size.changes()));
}

}  // namespace

std::optional<Action> PodAssessor::assess(const kube::PodPtr& pod, const PodGroup& group) {
  using enum Leave::Reason;
  if (!pod->is_live()) return leave(pod, {pod->has_finished() ? finished : terminating});
  if (!in_.view.controls(group)) return leave(pod, why_not_controlled(group, in_.mode()));
  ++plan_.controlled;
  const auto& entry = in_.tracker.entry(*pod);
  if (entry.awaits_reply || (entry.acted_on && !entry.in_doubt_since))
    return leave(pod, {update_in_flight});

  const auto earlier_holds = plan_.held.size();
  auto verdict = for_controlled(pod);
  if (auto* const hold = std::get_if<Hold>(&verdict)) plan_.held.push_back({pod, std::move(*hold)});
  auto* const action = std::get_if<Action>(&verdict);
  // A raise after an OOM kill sets the pod's cgroup too, so it needs no confirmation.
  if (in_.resizes() && !(action && action->need.after_oom)) {
    if (auto confirmation = confirmation_for(pod, in_, clock_)) return confirmation;
  }
  if (action) return std::move(*action);
  if (plan_.held.size() > earlier_holds) return std::nullopt;
  return leave(pod, std::get<Leave>(std::move(verdict)));
}

std::optional<Action> PodAssessor::leave(const kube::PodPtr& pod, Leave why) {
  if (pod->is_live() && pod->unschedulable_since) why = {Leave::Reason::unschedulable};
  plan_.left.push_back({pod, std::move(why)});
  return std::nullopt;
}

Verdict PodAssessor::for_controlled(const kube::PodPtr& pod) {
  using enum Leave::Reason;
  // A boost that no resize can end is treated like any other wrong size.
  if (vpa_.spec.has_boost() && is_boosted(*pod) && in_.view.server.can_resize(*pod)) {
    return for_boosted(pod);
  }
  if (in_.resizes() || in_.evicts()) return for_size(pod, size_of(*pod));
  if (in_.mode() == kube::UpdateMode::off) return Leave{mode_off};
  return Leave{vpa_.recommendation().empty() ? no_recommendation : mode_initial};
}

PodSize PodAssessor::size_of(const kube::Pod& pod) const {
  const auto& vpa = pod.node.empty() && capped_ ? *capped_ : vpa_;
  const auto& withheld = in_.tracker.entry(pod).withheld;
  const auto size = [&](const kube::Pod& as_asked) {
    return size_pod(as_asked, vpa.spec, vpa.recommendation(), *in_.view.limits);
  };
  return withheld.empty() ? size(pod) : size(kube::after_changes(pod, withheld));
}

Verdict PodAssessor::for_boosted(const kube::PodPtr& pod) {
  Leave running{Leave::Reason::boost_running, next_boost_expiry(*pod, vpa_.spec)};
  // The pod keeps its boost until it is Ready, which it never is with the wrong memory. If it
  // falls back to the previous size, it loses the boost too.
  const bool fails_to_start = !pod->ready_since && (pod->node.empty() || pod->was_oom_killed());
  if ((in_.resizes() || in_.evicts()) && fails_to_start) {
    auto verdict =
        for_size(pod, pod->node.empty() && capped_ ? size_of(*pod) : without_cpu(size_of(*pod)));
    if (std::holds_alternative<Leave>(verdict)) return running;
    return verdict;
  }
  if (!clock_.has_come(running.until)) return running;
  auto unboost = end_boost(*pod, vpa_.spec, vpa_.recommendation(), *in_.view.limits, in_.now);
  if (unboost.annotations.empty()) {
    clock_.revisit_in(1s);
    return running;
  }
  return Action{.method = UpdateMethod::in_place,
                .pod = pod,
                .changes = std::move(unboost.changes),
                .ended_boosts = std::move(unboost.annotations),
                .still_boosted = std::move(unboost.still_boosted)};
}

Verdict PodAssessor::for_size(const kube::PodPtr& pod, const PodSize& size) {
  if (size.violation) return Hold{holds::SizeWouldBeRefused{*size.violation}};
  const auto need = need_of(*pod, size, vpa_.spec, in_.rules, in_.now);
  if (!need.after_oom) hold_if_oom_unfixable(pod, size);
  if (pod->node.empty() && !need.lowers) hold_if_unschedulable(pod);
  const auto due = due_from(need, *pod, in_.rules);
  const bool is_due = clock_.has_come(due);
  const auto& withheld = in_.tracker.entry(*pod).withheld;
  if (!is_due && !(in_.resizes() && has_outdated_resize(*pod, size, withheld)))
    return why_not_due(need, due, in_);
  const bool falls_back = pod->node.empty() && capped_;
  if (is_due && !falls_back && !meets_requirements(*pod, size, vpa_.spec))
    return Hold{holds::EvictionRequirementsUnmet{}};
  ++plan_.due;
  return Action{
      UpdateMethod::eviction, pod, need,
      is_due ? size.changes() : without_drift(kube::after_changes(*pod, withheld), size.changes())};
}

void PodAssessor::hold_if_oom_unfixable(const kube::PodPtr& pod, const PodSize& size) {
  auto hold = find_memory_cap(*pod, size, vpa_, in_.now);
  if (!hold) hold = find_injected_victim(*pod, vpa_, in_.now);
  if (hold) plan_.held.push_back({pod, std::move(*hold)});
}

void PodAssessor::hold_if_unschedulable(const kube::PodPtr& pod) {
  const auto& since = pod->unschedulable_since;
  // The plan must be made again at this time in any case, to fall back to the previous size.
  const bool has_timed_out = since && clock_.has_come(*since + in_.rules.unschedulable_timeout);
  const bool is_capped = is_capped_by_nodes(vpa_.status);
  if (is_capped ? clock_.has_come(stuck_from(*pod)) : has_timed_out)
    plan_.held.push_back({pod, holds::PodUnschedulable{pod->meta.key.name, is_capped}});
}

}  // namespace plumb::sizing
