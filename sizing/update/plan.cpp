#include "sizing/update/plan.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_set>

#include "sizing/update/in_place.hpp"
#include "sizing/update/pod_assessor.hpp"

namespace plumb::sizing {
namespace {

struct Candidate {
  Action action;
  Budget* budget = nullptr;
};

std::int64_t total_size(const std::vector<Budget>& budgets) {
  std::int64_t size = 0;
  for (const auto& budget : budgets) size += budget.size();
  return size;
}

/// Decides which of the actions that pods need may be taken now, the most urgent first.
class Planner {
 public:
  explicit Planner(const PlanInputs& inputs) : in_(inputs) {}

  Plan make() {
    assess_pods();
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
    if (!plan_.held.empty()) {
      fill_trial_places();
      name_stuck_pods();
      revisit_when_pods_become_available();
      set_further_holds_aside();
    }
    clock_.has_come(in_.reverts.end_of_trial());
    if (const auto* const pause = in_.view.pause_at(in_.now)) clock_.has_come(pause->until);
    if (const auto* const pin = in_.view.pin_at(in_.now)) clock_.has_come(pin->until);
    plan_.revisit_at = clock_.revisit_at();
    return std::move(plan_);
  }

 private:
  void assess_pods() {
    plan_.left.reserve(in_.view.pod_count());
    for (auto& budget : budgets_) {
      for (const auto& pod : budget.group().pods) {
        if (auto action = assessor_.assess(pod, budget.group()))
          candidates_.push_back({std::move(*action), &budget});
      }
    }
    // These groups have no budget, and all their pods are left alone.
    for (const auto& group : in_.view.groups) {
      if (in_.view.controls(group)) continue;
      for (const auto& pod : group.pods) assessor_.assess(pod, group);
    }
  }

  /// This comes last, so that a trial takes nothing that an increase needs.
  void fill_trial_places() {
    std::vector<HeldPod*> waiting;
    for (auto& one : plan_.held) {
      if (std::holds_alternative<holds::AwaitingTrial>(one.hold) && one.pod->ready_since)
        waiting.push_back(&one);
    }
    if (waiting.empty()) return;
    auto places = assessor_.free_trial_places() -
                  std::ranges::count(plan_.actions, UpdateMethod::eviction, &Action::method);
    if (places <= 0 || !clock_.has_come(in_.replacements.trial_paused_until())) return;
    // The first pod of a StatefulSet is the most likely to be its primary.
    std::ranges::sort(waiting, std::greater{}, [](const HeldPod* one) {
      return std::pair{one->pod->meta.key.name.view().size(), one->pod->meta.key.name.view()};
    });
    for (auto* const one : waiting) {
      if (places > 0 && try_on(*one)) --places;
    }
    std::erase_if(plan_.held, [](const HeldPod& one) { return !one.pod; });
  }

  /// Takes the pod out of `held` if it may join the trial. Otherwise the hold may say why not.
  bool try_on(HeldPod& held) {
    auto verdict = assessor_.for_trial(held.pod);
    if (auto* const action = std::get_if<Action>(&verdict)) {
      auto& budget = *std::ranges::find(budgets_, held.pod->controller, &Budget::owner);
      if (auto hold = decide(*action, budget)) {
        held.hold = std::move(*hold);
        return false;
      }
      ++plan_.due;
      plan_.actions.push_back(std::move(*action));
      held.pod = nullptr;
      return true;
    }
    if (auto* const hold = std::get_if<Hold>(&verdict)) held.hold = std::move(*hold);
    return false;
  }

  /// A pod's verdict is its action if it has one, and otherwise its first hold.
  void set_further_holds_aside() {
    std::unordered_set<const kube::Pod*> decided;
    for (const auto& action : plan_.actions) decided.insert(action.pod.get());
    for (auto& one : std::exchange(plan_.held, {})) {
      const bool is_verdict = decided.insert(one.pod.get()).second;
      (is_verdict ? plan_.held : plan_.further_holds).push_back(std::move(one));
    }
  }

  /// No new view is sent when a pod's `minReadySeconds` have passed.
  void revisit_when_pods_become_available() {
    for (const auto& group : in_.view.groups) {
      if (group.pod_policy().min_ready == 0s) continue;
      for (const auto& pod : group.pods) clock_.has_come(group.available_from(*pod));
    }
  }

  void name_stuck_pods() {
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

  /// A pod whose update has failed goes after the others, whose updates may succeed.
  bool goes_before(const Action& a, const Action& b) const {
    const auto rank = [this](const Action& action) {
      const auto& entry = in_.tracker.entry(*action.pod);
      return std::tuple{action.need.skips_rate_limit(), action.need.is_urgent(),
                        !action.ended_boosts.empty(), entry.in_doubt_since.has_value(),
                        -entry.backoff.failures};
    };
    return rank(a) != rank(b) ? rank(a) > rank(b) : a.need.outranks(b.need);
  }

  /// Sets the action's method. Returns no hold if the action may be taken.
  std::optional<Hold> decide(Action& action, Budget& budget) {
    const auto& pod = *action.pod;
    // During a pause, only what is pinned can differ from what a pinned pod has.
    if (auto hold = pause_of(in_.view, in_.now); hold && !in_.view.pin_at(in_.now)) return hold;
    if (!in_.view.problem.empty()) return unusable(vpa_, in_.view.problem);
    if (in_.external.all_held) return in_.external.all_held;
    if (auto hold = budget.unreplaceable(); hold && !action.need.is_urgent()) return hold;
    if (!action.ended_boosts.empty()) return decide_unboost(action, budget);
    if (in_.view.settings->updater.is_mode_disabled) return holds::FeatureGateOff{};
    if (pod.node.empty()) return decide_unscheduled(action, budget);
    if (action.confirms_limit) return in_place_.decide_confirmation(action, budget);
    if (action.stale_heap)
      return in_.evicts() ? checks_.evict(action, budget) : Hold{*action.stale_heap};
    if (in_.resizes()) return in_place_.decide(action, budget);
    if (is_resizing(pod) && !in_place_.is_stuck(pod)) return in_place_.resize_pending(pod);
    return checks_.evict(action, budget);
  }

  std::optional<Hold> decide_unboost(Action& action, Budget& budget) {
    // A lower memory limit may be refused or have to wait, and that must not delay the boost's end.
    if (!action.changes.empty())
      action.changes = keeping_memory_limits(*action.pod, action.changes, true);
    if (auto hold = checks_.retry_backoff_of(action)) return hold;
    if (action.changes.empty()) return checks_.finish_resize(action);
    if (is_resizing(*action.pod)) return in_place_.resize_pending(*action.pod);
    return checks_.end_boost(action, budget);
  }

  /// An unscheduled pod may be waiting for room that it no longer needs. It serves no traffic, so
  /// `minReplicas` does not apply.
  std::optional<Hold> decide_unscheduled(Action& action, Budget& budget) {
    if (!in_.evicts() || !action.need.lowers ||
        !clock_.has_come(action.pod->meta.created + scheduling_takes)) {
      return holds::PodPending{};
    }
    return checks_.evict(action, budget);
  }

  const PlanInputs& in_;
  const kube::Vpa& vpa_ = in_.vpa();
  PlanClock clock_{in_.now};
  std::vector<Budget> budgets_ = Budget::all_in(in_.view, in_.tracker, in_.rules, in_.now);
  ActionChecks checks_{in_, clock_, total_size(budgets_)};
  InPlace in_place_{in_, clock_, checks_};
  std::vector<Candidate> candidates_;
  Plan plan_;
  PodAssessor assessor_{in_, clock_, plan_};
};

}  // namespace

const HeldPod* Plan::most_important_hold() const {
  // Ties are broken by the pod, so that the status does not change from one plan to the next.
  const auto rank = [](const HeldPod& one) {
    return std::tuple{one.hold.index(), one.pod->ready_since.has_value(), one.pod->meta.created,
                      one.pod->meta.key.name.view()};
  };
  const HeldPod* first = nullptr;
  for_each_hold([&](const HeldPod& one) {
    if (!first || rank(one) < rank(*first)) first = &one;
  });
  return first;
}

Plan plan_updates(const PlanInputs& inputs) { return Planner{inputs}.make(); }

}  // namespace plumb::sizing
