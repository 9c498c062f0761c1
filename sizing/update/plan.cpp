#include "sizing/update/plan.hpp"

#include <algorithm>
#include <tuple>

#include "sizing/pod/boost.hpp"
#include "sizing/status/status.hpp"
#include "sizing/update/confirm_limit.hpp"
#include "sizing/update/in_place.hpp"
#include "sizing/update/memory_guard.hpp"

namespace plumb::sizing {
namespace {

using kube::ResizeState;

struct Candidate {
  Action action;
  Budget* budget = nullptr;
};

bool fails_to_start(const kube::Pod& pod) {
  return !pod.ready_since && (pod.node.empty() || pod.was_oom_killed());
}

std::int64_t total_size(const std::vector<Budget>& budgets) {
  std::int64_t size = 0;
  for (const auto& budget : budgets) size += budget.size();
  return size;
}

/// Finds the pods that need something, and has each decided, the most pressing first.
class Planner {
 public:
  explicit Planner(const Situation& situation) : at_(situation) {}

  Plan make() {
    for (auto& budget : budgets_) {
      for (const auto& pod : budget.group().pods) {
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
        plan_.actions.push_back(std::move(action));
      }
    }
    name_stuck_pods();
    if (!plan_.held.empty()) revisit_when_pods_become_available();
    clock_.has_come(at_.reverts.end_of_trial());
    plan_.revisit_at = clock_.revisit_at();
    return std::move(plan_);
  }

 private:
  bool updates_pods() const { return at_.resizes() || at_.evicts(); }

  /// No view announces that `minReadySeconds` have passed.
  void revisit_when_pods_become_available() {
    for (const auto& group : at_.view.groups) {
      if (group.pod_policy().min_ready == 0s) continue;
      for (const auto& pod : group.pods) clock_.has_come(group.available_from(*pod));
    }
  }

  void name_stuck_pods() {
    if (plan_.held.empty()) return;
    std::map<kube::ObjectRef, const kube::Pod*> unavailable;
    for (const auto& budget : budgets_) {
      const auto* const longest = budget.longest_unavailable();
      if (!longest) continue;
      unavailable[budget.owner()] = longest;
      auto& of_all = unavailable[budget.workload()];
      if (!of_all || stuck_from(*longest) < stuck_from(*of_all)) of_all = longest;
    }
    for (auto& [pod, hold] : plan_.held) {
      if (auto* const used = std::get_if<holds::ToleranceUsed>(&hold))
        used->stuck = if_stuck(unavailable[used->owner], clock_);
      if (auto* const pending = std::get_if<holds::PodPending>(&hold))
        pending->stuck = if_stuck(pod.get(), clock_);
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
    std::optional<Action> action;
    // A boost that no resize can end is no different from any other wrong size.
    if (vpa_.spec.has_boost() && is_boosted(*pod) && at_.view.server.can_resize(*pod)) {
      action = action_for_boosted(pod);
    } else if (updates_pods()) {
      action = action_for(pod, size_of(*pod));
    }
    // A further raise serves as well as a confirmation.
    if (at_.resizes() && !(action && action->need.after_oom)) {
      if (auto confirmation = confirmation_for(pod, at_, clock_)) action = std::move(confirmation);
    }
    if (action) candidates_.push_back({std::move(*action), &budget});
  }

  PodSize size_of(const kube::Pod& pod) const {
    const auto& vpa = pod.node.empty() && capped_ ? *capped_ : vpa_;
    const auto& withheld = at_.ledger.entry(pod).withheld;
    const auto size = [&](const kube::Pod& as_asked) {
      return size_pod(as_asked, vpa.spec, vpa.recommendation(), *at_.view.limits);
    };
    return withheld.empty() ? size(pod) : size(with_spec(pod, withheld));
  }

  std::optional<Action> action_for_boosted(const kube::PodPtr& pod) {
    // It keeps its CPU until it is Ready, which it will never be with the wrong memory. One that
    // gives way to the previous size loses its boost too.
    if (updates_pods() && fails_to_start(*pod))
      return action_for(pod,
                        pod->node.empty() && capped_ ? size_of(*pod) : without_cpu(size_of(*pod)));
    if (!clock_.has_come(next_boost_expiry(*pod, vpa_.spec))) return std::nullopt;
    auto unboost = end_boost(*pod, vpa_.spec, vpa_.recommendation(), *at_.view.limits, at_.now);
    if (unboost.annotations.empty()) {
      clock_.revisit_in(1s);
      return std::nullopt;
    }
    return Action{Means::in_place,
                  pod,
                  {},
                  std::move(unboost.changes),
                  std::move(unboost.annotations),
                  std::move(unboost.stranded)};
  }

  std::optional<Action> action_for(const kube::PodPtr& pod, const PodSize& size) {
    if (size.violation) {
      plan_.held.push_back({pod, holds::SizeWouldBeRefused{*size.violation}});
      return std::nullopt;
    }
    const auto need = need_of(*pod, size, vpa_.spec, at_.rules, at_.now);
    if (!need.after_oom) report_unmended_kill(pod, size);
    if (pod->node.empty() && !need.lowers) report_unscheduled(pod);
    Action action{Means::eviction, pod, need, size.changes()};
    const bool is_due = clock_.has_come(due_from(need, *pod, at_.rules));
    if (!is_due) {
      if (!has_unfinished_resize(action)) return std::nullopt;
      action.changes =
          without_drift(with_spec(*pod, at_.ledger.entry(*pod).withheld), action.changes);
    }
    const bool gives_way = pod->node.empty() && capped_;
    if (is_due && !gives_way && !meets_requirements(*pod, size, vpa_.spec)) {
      plan_.held.push_back({pod, holds::EvictionRequirementsUnmet{}});
      return std::nullopt;
    }
    ++plan_.due;
    return action;
  }

  /// A size that is not in force is taken back once it is no longer wanted.
  bool has_unfinished_resize(const Action& action) const {
    const auto& pod = *action.pod;
    if (!at_.resizes() || action.changes.empty()) return false;
    if (pod.resize == ResizeState::infeasible || pod.resize == ResizeState::deferred)
      return asks_for_less_than_spec(pod, action.changes);
    return pod.resize == ResizeState::error ||
           (!at_.ledger.entry(pod).withheld.empty() && lowers_a_memory_limit(pod, action.changes));
  }

  void report_unmended_kill(const kube::PodPtr& pod, const PodSize& size) {
    auto hold = find_memory_cap(*pod, size, vpa_, at_.now);
    if (!hold) hold = find_injected_victim(*pod, vpa_, at_.now);
    if (hold) plan_.held.push_back({pod, std::move(*hold)});
  }

  void report_unscheduled(const kube::PodPtr& pod) {
    const auto& since = pod->unschedulable_since;
    const bool is_capped = is_capped_by_nodes(vpa_.status);
    if (is_capped ? clock_.has_come(stuck_from(*pod))
                  : since && clock_.has_come(*since + at_.rules.unschedulable_timeout)) {
      plan_.held.push_back({pod, holds::PodUnschedulable{pod->meta.key.name, is_capped}});
    }
    // Then it is time for the previous size.
    if (since) clock_.has_come(*since + at_.rules.unschedulable_timeout);
  }

  /// Nothing means that the action may be taken, by the means that it now names.
  std::optional<Hold> decide(Action& action, Budget& budget) {
    const auto& pod = *action.pod;
    if (at_.view.settings->updater.is_paused) return holds::Paused{};
    if (at_.view.namespace_is_paused) return holds::Paused{vpa_.meta.key.ns};
    if (!at_.view.problem.empty()) return unusable(vpa_, at_.view.problem);
    if (at_.clearance.all_held) return at_.clearance.all_held;
    if (auto hold = budget.unreplaceable(); hold && !action.need.after_oom) return hold;
    if (!action.ended_boosts.empty()) return decide_unboost(action, budget);
    if (at_.view.settings->updater.is_mode_disabled) return holds::FeatureGateOff{};
    if (pod.node.empty()) return decide_unscheduled(action, budget);
    if (action.confirms_limit) return in_place_.decide_confirmation(action, budget);
    if (at_.resizes()) return in_place_.decide(action, budget);
    if (is_resizing(pod) && !in_place_.is_stuck(pod)) return in_place_.resize_pending(pod);
    return checks_.evict(action, budget);
  }

  std::optional<Hold> decide_unboost(Action& action, Budget& budget) {
    // A lower memory limit may be refused or have to wait, and the boost must end all the same.
    if (!action.changes.empty())
      action.changes = keeping_memory_limits(*action.pod, action.changes, true);
    if (auto hold = checks_.setback_of(action)) return hold;
    if (action.changes.empty()) return checks_.finish_resize(action);
    if (is_resizing(*action.pod)) return in_place_.resize_pending(*action.pod);
    return checks_.end_boost(action, budget);
  }

  /// It may be waiting for room that it no longer needs. It serves nobody, so no minimum applies.
  std::optional<Hold> decide_unscheduled(Action& action, Budget& budget) {
    if (!at_.evicts() || !action.need.lowers ||
        !clock_.has_come(action.pod->meta.created + scheduling_takes)) {
      return holds::PodPending{};
    }
    return checks_.evict(action, budget);
  }

  const Situation& at_;
  const kube::Vpa& vpa_ = at_.vpa();
  /// Set while new pods get the previous size.
  std::optional<kube::Vpa> capped_ = under_previous_size(vpa_);
  PlanClock clock_{at_.now};
  std::vector<Budget> budgets_ = Budget::all_in(at_.view, at_.ledger, at_.rules, at_.now);
  ActionChecks checks_{at_, clock_, total_size(budgets_)};
  InPlace in_place_{at_, clock_, checks_};
  std::vector<Candidate> candidates_;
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
