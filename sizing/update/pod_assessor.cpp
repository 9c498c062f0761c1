#include "sizing/update/pod_assessor.hpp"

#include "sizing/decrease/rollback.hpp"
#include "sizing/decrease/trial_pods.hpp"
#include "sizing/hpa/hpa_rule.hpp"
#include "sizing/pod/boost.hpp"
#include "sizing/status/status.hpp"
#include "sizing/update/confirm_limit.hpp"
#include "sizing/update/memory_guard.hpp"
#include "sizing/update/stale_heap.hpp"

namespace plumb::sizing {
namespace {

Leave why_not_controlled(const PodGroup& group, kube::UpdateMode mode) {
  using enum Leave::Reason;
  if (!group.controlled_by.empty()) return {.reason = other_vpa, .vpa = group.controlled_by};
  return {mode == kube::UpdateMode::off ? mode_off : not_owned};
}

Leave why_not_due(const Need& need, std::optional<Time> due, const PlanInputs& inputs) {
  using enum Leave::Reason;
  if (inputs.vpa().recommendation().empty() && !inputs.view.pin_at(inputs.now))
    return {no_recommendation};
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
  if (in_.resizes() && !(action && action->need.is_urgent())) {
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
  if (in_.resizes() || in_.evicts()) return for_running(pod);
  if (in_.mode() == kube::UpdateMode::off) return Leave{mode_off};
  return Leave{vpa_.recommendation().empty() ? no_recommendation : mode_initial};
}

PodSize PodAssessor::size_of(const kube::Pod& pod, const FloorChoice& choice) const {
  const auto& withheld = in_.tracker.entry(pod).withheld;
  return withheld.empty() ? sizer_.size_of(pod, choice)
                          : sizer_.size_of(kube::after_changes(pod, withheld), choice);
}

Verdict PodAssessor::for_running(const kube::PodPtr& pod) {
  const FloorChoice choice{.is_for_scheduling = may_skip_waiting(*pod)};
  const auto size = size_of(*pod, choice);
  const bool may_rescue = in_.resizes() && in_.tracker.entry(*pod).refused.empty();
  if (auto changes = may_rescue ? sizer_.rescue_of(*pod) : Changes{};
      !changes.empty() && !need_of(*pod, size, vpa_.spec, in_.rules, in_.now).after_oom) {
    ++plan_.due;
    return Action{.pod = pod,
                  .need = {.raises = true, .is_rescue = true},
                  .changes = std::move(changes),
                  .must_stay = true};
  }
  return for_size(pod, size, choice);
}

/// The webhook must know first, or it would give the replacement the same size.
bool PodAssessor::may_skip_waiting(const kube::Pod& pod) {
  if (!pod.unschedulable_since || !in_.evicts() || in_.view.is_paused_or_pinned(in_.now))
    return false;
  const auto on_demand = in_.rules.nodes_on_demand;
  const bool may_get_node = on_demand == NodesOnDemand::yes ||
                            (on_demand == NodesOnDemand::detect &&
                             in_.cluster.has_node_autoscaler && in_.cluster.has_node_autoscaler());
  const auto wait =
      may_get_node && pod.pinned_to.empty() ? in_.rules.unschedulable_timeout : scheduling_takes;
  if (!sizer_.delay_of(pod, size_of(pod)) || !clock_.has_come(*pod.unschedulable_since + wait) ||
      !need_of(pod, size_of(pod, {.skips_waiting = true}), vpa_.spec, in_.rules, in_.now).lowers) {
    return false;
  }
  plan_.needs_smaller_size = true;
  return smaller_size_is_in_use(vpa_.status, in_.now);
}

bool PodAssessor::joins_trial_after_boost(const kube::Pod& pod) {
  const auto* const trial = sizer_.floors().open_trial();
  if (!trial || !may_join_after_boost(pod, *trial)) return false;
  if (!places_after_boost_) places_after_boost_ = free_trial_places(false);
  return (*places_after_boost_)-- > 0;
}

std::int64_t PodAssessor::free_trial_places(bool counts_boosted) const {
  const auto* const trial = sizer_.floors().open_trial();
  if (!trial) return 0;
  const auto places = places_in(*trial, in_.view);
  std::int64_t in_flight = 0;
  std::int64_t terminating = 0;
  std::int64_t missing = in_.view.wanted_pods.value_or(0);
  std::int64_t replacements = in_.replacements.expected();
  in_.view.for_each_controlled_pod([&](const kube::Pod& pod) {
    terminating += pod.meta.deleting ? 1 : 0;
    if (!pod.is_live()) return;
    --missing;
    in_flight += in_.tracker.entry(pod).acted_on && !is_trial_pod(pod, *trial) ? 1 : 0;
    replacements -= in_.replacements.expects_for(pod) ? 1 : 0;
  });
  // An earlier leader may have evicted a pod, whose replacement will take a place.
  return places.free() + (counts_boosted ? 0 : places.promised) - in_flight -
         std::max(replacements, std::min(terminating, missing));
}

Verdict PodAssessor::for_trial(const kube::PodPtr& pod) {
  const FloorChoice choice{.joins_trial = true};
  const auto size = size_of(*pod, choice);
  const auto need = need_of(*pod, size, vpa_.spec, in_.rules, in_.now);
  // A running Job keeps its size: the next run tries the new one.
  if (pod->is_job() || !would_join(*sizer_.floors().open_trial(), *pod, size.changes()) ||
      !clock_.has_come(due_from(need, *pod, in_.rules))) {
    return Leave{Leave::Reason::too_young};
  }
  return due_action(pod, size, need, choice, false);
}

Verdict PodAssessor::for_boosted(const kube::PodPtr& pod) {
  const auto spec = with_boosts_limited_by_hpas(in_.view, *pod);
  Leave running{Leave::Reason::boost_running, next_boost_expiry(*pod, spec)};
  // The pod keeps its boost until it is Ready, which it never is with the wrong memory. If it
  // falls back to the previous size, it loses the boost too.
  const auto* const rollback = sizer_.floors().rollback();
  const bool fails_to_start = !pod->ready_since && (pod->node.empty() || pod->was_oom_killed() ||
                                                    (rollback && needs_restoring(*pod, *rollback)));
  if ((in_.resizes() || in_.evicts()) && fails_to_start) {
    const FloorChoice choice{.is_for_scheduling = may_skip_waiting(*pod)};
    auto size = size_of(*pod, choice);
    if (!sizer_.falls_back(*pod)) size = without_cpu(std::move(size));
    auto verdict = for_size(pod, size, choice);
    const auto* const hold = std::get_if<Hold>(&verdict);
    if (std::holds_alternative<Leave>(verdict) || (hold && only_delays_decrease(*hold)))
      return running;
    return verdict;
  }
  if (!clock_.has_come(running.until)) return running;
  auto unboost = end_boost(
      *pod, spec, vpa_.recommendation(), *in_.view.limits, in_.now,
      sizer_.floors().for_running_pod(*pod, {.joins_trial = joins_trial_after_boost(*pod)}));
  if (unboost.annotations.empty()) {
    clock_.revisit_in(1s);
    return running;
  }
  const bool misleads_hpa = spec != vpa_.spec && !restarts_a_container(*pod, unboost.changes);
  return Action{.method = UpdateMethod::in_place,
                .pod = pod,
                .need = {.misleads_hpa = misleads_hpa},
                .changes = std::move(unboost.changes),
                .ended_boosts = std::move(unboost.annotations),
                .still_boosted = std::move(unboost.still_boosted)};
}

Verdict PodAssessor::for_size(const kube::PodPtr& pod, const PodSize& size,
                              const FloorChoice& choice) {
  if (size.violation) return Hold{holds::SizeWouldBeRefused{*size.violation}};
  auto need = need_of(*pod, size, vpa_.spec, in_.rules, in_.now);
  const bool is_restored = sizer_.note_rollback(*pod, size, need);
  need.is_for_pin = need.is_outside_bounds && size.find_with(SizeNote::pinned);
  need.is_for_surge = need.is_outside_bounds && !need.is_for_pin && !need.lowers && in_.resizes() &&
                      find_condition(vpa_.status, "SizedByCluster") &&
                      !restarts_a_container(*pod, size.changes());
  if (!need.after_oom) hold_if_oom_unfixable(pod, size);
  if (pod->node.empty() && !need.lowers) hold_if_unschedulable(pod);
  if (clock_.has_come(due_from(need, *pod, in_.rules))) {
    auto verdict = due_action(pod, size, need, choice,
                              is_restored || need.is_for_pin || sizer_.falls_back(*pod));
    if (std::holds_alternative<Action>(verdict)) ++plan_.due;
    return verdict;
  }
  if (auto verdict = for_stale_heap(pod)) return std::move(*verdict);
  const auto& withheld = in_.tracker.entry(*pod).withheld;
  if (!in_.resizes() || !has_outdated_resize(*pod, size, withheld))
    return why_not_now(*pod, size, need);
  ++plan_.due;
  return Action{UpdateMethod::eviction, pod, need,
                without_drift(kube::after_changes(*pod, withheld), size.changes())};
}

/// This is asked only if no resize is due, so an eviction that is held delays none.
std::optional<Verdict> PodAssessor::for_stale_heap(const kube::PodPtr& pod) {
  const auto stale = find_stale_heap(*pod, in_.view, sizer_);
  if (!stale) return std::nullopt;
  if (in_.evicts() && !meets_requirements(*stale, vpa_.spec))
    return Hold{holds::EvictionRequirementsUnmet{}};
  const FloorChoice choice{.restarts = true};
  const Need need{.raises = stale->next > stale->was_read, .lowers = stale->next < stale->was_read};
  auto action = std::get<Action>(due_action(pod, size_of(*pod, choice), need, choice, true));
  action.stale_heap = stale;
  ++plan_.due;
  return action;
}

/// `evictionRequirements` do not apply to a return to an earlier size.
Verdict PodAssessor::due_action(const kube::PodPtr& pod, const PodSize& size, const Need& need,
                                const FloorChoice& choice, bool is_a_return) {
  if (!is_a_return && !meets_requirements(*pod, size, vpa_.spec))
    return Hold{holds::EvictionRequirementsUnmet{}};
  // The webhook gives a free place to any replacement.
  if (!has_free_place_) has_free_place_ = free_trial_places() > 0;
  auto replaced = choice;
  replaced.joins_trial |= *has_free_place_;
  return Action{.pod = pod,
                .need = need,
                .changes = size.changes(),
                .joins_trial = choice.joins_trial,
                .must_stay = need.raises && !need.is_victim() && size.find_with(SizeNote::rescued),
                .above_replacement =
                    in_.evicts() ? sizer_.container_above_replacement(*pod, replaced) : Name{}};
}

/// A pod is held only if it would be due without the waiting.
Verdict PodAssessor::why_not_now(const kube::Pod& pod, const PodSize& size, const Need& need) {
  auto delay = sizer_.delay_of(pod, size);
  const auto unhindered =
      delay ? need_of(pod, size_of(pod, {.skips_waiting = true}), vpa_.spec, in_.rules, in_.now)
            : need;
  const auto due = due_from(unhindered, pod, in_.rules);
  if (!delay || !clock_.has_come(due)) return why_not_due(unhindered, due, in_);
  // No new view is sent when time passes, or when the first usage has been read.
  if (const auto* const learning = std::get_if<holds::Learning>(&*delay))
    clock_.revisit_in(std::max<Duration>(learning->missing.time_left, 5s));
  if (const auto* const outside = std::get_if<holds::OutsideDecreaseWindow>(&*delay))
    clock_.has_come(outside->opens);
  if (std::holds_alternative<holds::NoUsageReading>(*delay) && !in_.recent_use->is_read())
    clock_.revisit_in(2s);
  return std::move(*delay);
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
