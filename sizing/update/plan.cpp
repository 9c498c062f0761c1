#include "sizing/update/plan.hpp"

#include <algorithm>
#include <tuple>

#include "kube/api/namespace.hpp"
#include "kube/api/pause.hpp"
#include "sizing/pod/boost.hpp"
#include "sizing/pod/injected.hpp"
#include "sizing/status.hpp"
#include "sizing/update/budget.hpp"
#include "sizing/update/memory_guard.hpp"

namespace plumb::sizing {
namespace {

using kube::ResizeState;
using kube::UpdateMode;

struct Candidate {
  Action action;
  Budget* budget = nullptr;
};

/// Whether some request is lower than the one that `failed_requests` gives for its container.
template <class FailedRequests>
bool asks_for_less(const Action& action, const FailedRequests& failed_requests) {
  return std::ranges::any_of(action.changes, [&](const kube::ContainerChange& change) {
    const kube::ResourceList failed = failed_requests(change.index);
    return std::ranges::any_of(all_resources, [&](Resource resource) {
      const auto& wanted = change.resources.requests[resource];
      return wanted && wanted < failed[resource];
    });
  });
}

bool asks_for_less_than_spec(const Action& action) {
  return asks_for_less(
      action, [&](std::size_t index) { return action.pod->containers[index].spec.requests; });
}

bool differs_from_spec(const Action& action) {
  return std::ranges::any_of(action.changes, [&](const kube::ContainerChange& change) {
    return std::ranges::any_of(all_resources, [&](Resource resource) {
      const auto& wanted = change.resources.requests[resource];
      return wanted && wanted != action.pod->containers[change.index].spec.requests[resource];
    });
  });
}

bool is_giving_back_cpu(const kube::Pod& pod) {
  return std::ranges::any_of(pod.containers, [](const kube::Container& container) {
    return container.spec.requests.cpu < container.current().requests.cpu;
  });
}

bool fails_to_start(const kube::Pod& pod) {
  const auto was_killed = [](const kube::Container& one) { return one.oom_kill.has_value(); };
  return !pod.ready_since && (pod.node.empty() || std::ranges::any_of(pod.containers, was_killed));
}

Hold resize_pending(const kube::Pod& pod) {
  return holds::ResizePending{pod.resize == ResizeState::deferred ? pod.node : Name{}};
}

class Planner {
 public:
  explicit Planner(const Situation& situation)
      : at_(situation), vpa_(*situation.view.vpa), mode_(vpa_.spec.mode()) {}

  Plan make() {
    budgets_.reserve(at_.view.groups.size());
    for (const auto& group : at_.view.groups) {
      if (!at_.view.controls(group)) continue;
      auto& budget = budgets_.emplace_back(group, vpa_.spec, at_.ledger, at_.rules, at_.now);
      workload_size_ += budget.size();
      for (const auto& pod : group.pods) {
        if (pod->is_live()) consider(pod, budget);
      }
    }
    std::ranges::stable_sort(candidates_, [this](const Candidate& a, const Candidate& b) {
      return goes_before(a.action, b.action);
    });
    for (auto& [action, budget] : candidates_) {
      if (auto hold = decide(action, *budget)) {
        plan_.held.push_back({action.pod, std::move(*hold)});
      } else {
        ++planned_[static_cast<std::size_t>(action.means)];
        plan_.actions.push_back(std::move(action));
      }
    }
    name_stuck_pods();
    return std::move(plan_);
  }

 private:
  bool updates_pods() const { return mode_ != UpdateMode::off && mode_ != UpdateMode::initial; }
  bool resizes() const {
    return mode_ == UpdateMode::in_place || mode_ == UpdateMode::in_place_or_recreate;
  }

  /// Also makes sure that the plan is looked at again when a later time comes.
  bool has_come(std::optional<Time> time) {
    if (time > at_.now) plan_.revisit_at = std::min(plan_.revisit_at.value_or(*time), *time);
    return time && *time <= at_.now;
  }

  StuckPod if_stuck(const kube::Pod* pod) {
    return pod && has_come(stuck_from(*pod)) ? as_stuck(*pod) : StuckPod{};
  }

  void name_stuck_pods() {
    if (plan_.held.empty()) return;
    std::map<kube::ObjectRef, const kube::Pod*> unavailable;
    for (const auto& budget : budgets_) unavailable[budget.owner()] = budget.longest_unavailable();
    for (auto& [pod, hold] : plan_.held) {
      if (auto* const used = std::get_if<holds::ToleranceUsed>(&hold))
        used->stuck = if_stuck(unavailable[used->owner]);
      if (auto* const pending = std::get_if<holds::PodPending>(&hold))
        pending->stuck = if_stuck(pod.get());
    }
  }

  /// A pod whose update has failed steps back, in case the others' would not.
  bool goes_before(const Action& a, const Action& b) const {
    const auto rank = [this](const Action& action) {
      const auto& entry = at_.ledger.entry(*action.pod);
      return std::tuple{action.need.after_oom, !action.ended_boosts.empty(),
                        entry.in_doubt_since.has_value(), -entry.setback.failures};
    };
    return rank(a) != rank(b) ? rank(a) > rank(b) : a.need.outranks(b.need);
  }

  void consider(const kube::PodPtr& pod, Budget& budget) {
    ++plan_.controlled;
    const auto& entry = at_.ledger.entry(*pod);
    if (entry.awaits_reply || (entry.acted_on && !entry.in_doubt_since)) return;
    if (at_.rules.gates.cpu_startup_boost && vpa_.spec.has_boost() && is_boosted(*pod)) {
      consider_boosted(pod, budget);
    } else if (updates_pods()) {
      consider_size(pod, size_of(*pod), budget);
    }
  }

  PodSize size_of(const kube::Pod& pod) const {
    return size_pod(pod, vpa_.spec, vpa_.recommendation(), *at_.view.limits);
  }

  void consider_boosted(const kube::PodPtr& pod, Budget& budget) {
    // It keeps its CPU until it is Ready, which it will never be with the wrong memory.
    if (updates_pods() && fails_to_start(*pod))
      consider_size(pod, without_cpu(size_of(*pod)), budget);
    if (!has_come(next_boost_expiry(*pod, vpa_.spec))) return;
    auto unboost = end_boost(*pod, vpa_.spec, vpa_.recommendation(), *at_.view.limits, at_.now);
    if (unboost.annotations.empty()) {
      has_come(at_.now + 1s);
      return;
    }
    candidates_.push_back({{Means::in_place,
                            pod,
                            {},
                            std::move(unboost.changes),
                            std::move(unboost.annotations),
                            std::move(unboost.stranded)},
                           &budget});
  }

  void consider_size(const kube::PodPtr& pod, const PodSize& size, Budget& budget) {
    if (size.violation) {
      plan_.held.push_back({pod, holds::SizeWouldBeRefused{*size.violation}});
      return;
    }
    const auto need = need_of(*pod, size, vpa_.spec, at_.rules, at_.now);
    if (auto cap = need.after_oom ? std::nullopt : find_memory_cap(*pod, size, vpa_, at_.now)) {
      plan_.held.push_back({pod, std::move(*cap)});
    }
    if (pod->node.empty() && !need.lowers && is_capped_by_nodes(vpa_.status) &&
        has_come(stuck_from(*pod))) {
      plan_.held.push_back({pod, holds::PodUnschedulable{pod->meta.key.name}});
    }
    const bool is_due = has_come(due_from(need, *pod, at_.rules));
    // A size that the node will not grant is taken back once less is wanted.
    const bool is_waiting_for_room =
        pod->resize == ResizeState::infeasible || pod->resize == ResizeState::deferred;
    if (!is_due && !(resizes() && is_waiting_for_room)) return;
    Action action{Means::eviction, pod, need, size.changes()};
    if (!is_due && !asks_for_less_than_spec(action)) return;
    if (is_due && !meets_requirements(*pod, size, vpa_.spec)) {
      plan_.held.push_back({pod, holds::EvictionRequirementsUnmet{}});
      return;
    }
    ++plan_.due;
    candidates_.push_back({std::move(action), &budget});
  }

  /// Nothing means that the action may be taken, by the means that it now names.
  std::optional<Hold> decide(Action& action, Budget& budget) {
    if (kube::means_paused(vpa_.annotations.find(kube::paused_annotation))) return holds::Paused{};
    if (at_.view.namespace_is_paused) return holds::Paused{vpa_.meta.key.ns};
    if (!at_.view.problem.empty()) return unusable(vpa_, at_.view.problem);
    if (at_.clearance.all_held) return at_.clearance.all_held;
    if (auto hold = budget.unreplaceable()) return hold;
    if (!action.ended_boosts.empty()) return decide_unboost(action, budget);
    if (mode_ == UpdateMode::in_place && !at_.rules.gates.in_place) return holds::FeatureGateOff{};
    if (action.pod->node.empty()) return decide_unscheduled(action, budget);
    if (resizes()) return decide_in_place(action, budget);
    if (is_resizing(*action.pod) && !is_stuck(*action.pod)) return resize_pending(*action.pod);
    return evict(action, budget);
  }

  std::optional<Hold> outgrown_node(const Action& action) {
    if (!at_.own_node_of) return std::nullopt;
    const auto shortage = find_shortage(*action.pod, action.changes, at_.own_node_of(*action.pod));
    if (!shortage) return std::nullopt;
    // No view announces that another DaemonSet has made room.
    has_come(at_.now + 1min);
    return holds::NodeTooSmall{*shortage};
  }

  /// A StatefulSet or a rollout waits for its first pod, so a victim that is down may be the very
  /// reason why its group is small.
  std::optional<Hold> below_minimum(const Action& action, const Budget& budget) const {
    const bool is_down = action.need.after_oom && !action.pod->ready_since;
    return is_down && workload_size_ >= budget.minimum() ? std::nullopt : budget.below_minimum();
  }

  std::optional<Hold> decide_unboost(const Action& action, Budget& budget) {
    if (auto hold = setback_of(action)) return hold;
    if (action.changes.empty()) return std::nullopt;
    if (is_resizing(*action.pod)) return resize_pending(*action.pod);
    return budget.spend_on(*action.pod);
  }

  /// It may be waiting for room that it no longer needs. It serves nobody, so no minimum applies.
  std::optional<Hold> decide_unscheduled(Action& action, Budget& budget) {
    if (mode_ == UpdateMode::in_place || !action.need.lowers ||
        !has_come(action.pod->meta.created + scheduling_takes)) {
      return holds::PodPending{};
    }
    return evict(action, budget);
  }

  std::optional<Hold> decide_in_place(Action& action, Budget& budget) {
    const auto& pod = *action.pod;
    const bool may_evict = mode_ == UpdateMode::in_place_or_recreate;
    if (pod.phase == kube::PodPhase::pending) {
      // A sidecar that is killed as it starts keeps the pod from ever running.
      return may_evict && action.need.after_oom ? evict(action, budget) : holds::PodPending{};
    }
    if (is_resizing(pod)) {
      const bool has_failed =
          pod.resize == ResizeState::infeasible || pod.resize == ResizeState::error;
      const bool is_worth_another = asks_for_less_than_spec(action) ||
                                    (!may_evict && !has_failed && differs_from_spec(action));
      if (is_worth_another) return resize(action, budget);
      // Evicting over the end of a boost would only bring a new boost.
      const bool ends_boost = vpa_.spec.has_boost() && is_giving_back_cpu(pod);
      if (may_evict && !ends_boost && is_stuck(pod)) return evict(action, budget);
      if (has_failed) return holds::ResizeInfeasible{pod.node};
      return resize_pending(pod);
    }
    if (may_evict && !at_.ledger.entry(pod).refused.empty()) return evict(action, budget);
    return resize(action, budget);
  }

  bool is_stuck(const kube::Pod& pod) {
    const auto since =
        std::max(at_.ledger.entry(pod).resizing_since.value_or(Time{}), pod.resize_since);
    if (pod.resize == ResizeState::deferred) return has_come(since + at_.rules.deferred_timeout);
    if (pod.resize != ResizeState::none && pod.resize != ResizeState::in_progress) return true;
    return has_come(since + at_.rules.in_progress_timeout);
  }

  std::optional<Hold> resize(Action& action, Budget& budget) {
    action.means = Means::in_place;
    if (auto hold = setback_of(action)) return hold;
    if (auto hold = outgrown_node(action)) return hold;
    if (auto excess = quotas().check_resize(*action.pod, action.changes)) return held_by(*excess);
    if (!at_.rules.resizes_skip_budget || restarts_a_container(*action.pod, action.changes)) {
      if (auto hold = below_minimum(action, budget)) return hold;
      if (auto hold = budget.spend_on(*action.pod)) return hold;
    }
    quotas().charge_growth(*action.pod, action.changes);
    return std::nullopt;
  }

  std::optional<Hold> evict(Action& action, Budget& budget) {
    action.means = Means::eviction;
    const auto& replacements = at_.replacements;
    if (at_.clearance.evictions_held) return at_.clearance.evictions_held;
    if (auto hold = below_minimum(action, budget); hold && !action.pod->node.empty()) return hold;
    if (auto violation = drop_injected(*action.pod, action.changes, *at_.view.limits))
      return holds::SizeWouldBeRefused{*violation};
    if (auto hold = outgrown_node(action)) return hold;
    const bool is_repeat = at_.ledger.entry(*action.pod).in_doubt_since.has_value();
    const bool awaits_trial = replacements.is_on_trial() && !is_repeat &&
                              (replacements.is_expecting() || planned(Means::eviction) > 0);
    if (!has_come(replacements.paused_until()) || awaits_trial) {
      return holds::ReplacementUnchanged{replacements.paused_until()};
    }
    if (!std::exchange(has_charged_earlier_, true)) charge_earlier_replacements(action);
    if (auto excess = quotas().check_replacement(*action.pod, action.changes))
      return held_by(*excess);
    if (auto hold = setback_of(action)) return hold;
    if (auto hold = budget.spend_on_eviction(*action.pod)) return hold;
    quotas().charge_new(*action.pod, action.changes);
    return std::nullopt;
  }

  /// A quota does not show the pods that are still to come, nor surely the newest pods.
  void charge_earlier_replacements(const Action& like) {
    constexpr Duration quota_may_lag = 3s;
    std::int64_t uncounted = 0;
    for (const auto& group : at_.view.groups) {
      if (!at_.view.controls(group)) continue;
      auto missing = group.wanted_pods.value_or(std::ssize(group.pods));
      for (const auto& pod : group.pods) {
        const auto& entry = at_.ledger.entry(*pod);
        const bool is_leaving =
            (entry.acted_on || entry.awaits_reply) && entry.means == Means::eviction;
        if (!pod->is_live() || is_leaving) continue;
        --missing;
        if (at_.now - pod->meta.created < quota_may_lag) ++uncounted;
      }
      uncounted += std::max<std::int64_t>(missing, 0);
    }
    quotas().charge_new(*like.pod, like.changes, uncounted);
  }

  QuotaAccount& quotas() {
    if (!quotas_) quotas_ = at_.quotas ? at_.quotas() : QuotaAccount{};
    return *quotas_;
  }

  /// No view announces a change of quota.
  Hold held_by(const QuotaExcess& excess) {
    has_come(at_.now + 5s);
    return holds::QuotaExceeded{excess};
  }

  std::optional<Hold> setback_of(const Action& action) {
    const auto& entry = at_.ledger.entry(*action.pod);
    const auto refused_requests = [&](std::size_t index) {
      const auto found = std::ranges::find(entry.refused, index, &kube::ContainerChange::index);
      return found == entry.refused.end() ? kube::ResourceList{} : found->resources.requests;
    };
    const bool is_the_same_try =
        entry.means == action.means &&
        (action.means == Means::eviction || !asks_for_less(action, refused_requests));
    if (is_the_same_try && !has_come(entry.setback.until)) return entry.setback.cause;
    // After a failure one pod tries for all. An OOM victim does not wait for the others' luck.
    const auto& shared = at_.ledger.setback(action.means);
    if (shared.failures == 0 || action.need.after_oom) return std::nullopt;
    if (!has_come(shared.until) || planned(action.means) > 0) return shared.cause;
    return std::nullopt;
  }

  std::size_t planned(Means means) const { return planned_[static_cast<std::size_t>(means)]; }

  const Situation& at_;
  const kube::Vpa& vpa_;
  UpdateMode mode_;
  std::vector<Budget> budgets_;
  std::int64_t workload_size_ = 0;
  std::vector<Candidate> candidates_;
  std::array<std::size_t, 2> planned_{};
  std::optional<QuotaAccount> quotas_;
  bool has_charged_earlier_ = false;
  Plan plan_;
};

}  // namespace

const HeldPod* Plan::foremost_hold() const {
  // Of pods that are held alike, the same one speaks each time, so that the status holds still.
  const auto first = std::ranges::min_element(held, {}, [](const HeldPod& one) {
    return std::tuple{one.hold.index(), one.pod->ready_since.has_value(), one.pod->meta.created,
                      one.pod->meta.key.name.view()};
  });
  return first == held.end() ? nullptr : &*first;
}

Plan plan_updates(const Situation& situation) { return Planner{situation}.make(); }

std::optional<Hold> hold_to_report(const Plan& plan, const Ledger& ledger) {
  const auto* const foremost = plan.foremost_hold();
  if (foremost && (plan.actions.empty() || !passes_by_itself(foremost->hold)))
    return foremost->hold;
  if (plan.actions.empty()) return std::nullopt;
  const auto& next = plan.actions.front();
  const auto& entry = ledger.entry(*next.pod);
  if (entry.means == next.means && entry.setback.cause) return entry.setback.cause;
  return ledger.setback(next.means).cause.value_or(holds::RateLimited{});
}

}  // namespace plumb::sizing
