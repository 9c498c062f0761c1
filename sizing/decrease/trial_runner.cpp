#include "sizing/decrease/trial_runner.hpp"

#include "kube/base/readable.hpp"
#include "sizing/decrease/change_tracker.hpp"
#include "sizing/decrease/kills.hpp"
#include "sizing/decrease/rollback.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/decrease/trial_pods.hpp"
#include "sizing/pod/floors.hpp"

namespace plumb::sizing {
namespace {

using kube::Allocations;
using kube::Sizes;
using TrialState = kube::SizeChange::Trial;

/// The amounts of `from` for which `like` has one.
Sizes same_fields(const Sizes& from, const Sizes& like) {
  Sizes chosen;
  for (const auto& [name, size] : like) {
    auto own = from.of(name);
    for (const auto field : kube::size_fields) {
      if (field(size).value <= 0) field(own) = {};
    }
    chosen.raise(name, own);
  }
  return chosen;
}

void end_trial(kube::SizeRecord& record, Time at, bool has_failed) {
  record.trial = {};
  record.last_trial_ended = at;
  record.last_trial_failed = has_failed;
}

void roll_back(const KeeperStep& step, kube::Rollback rollback) {
  // The status tells one rollback from the next by its time.
  rollback.at = std::max(step.whole_second(), step.record.rolled_back_at + 1s);
  if (const auto& earlier = step.record.rollback) rollback.floor.raise(earlier->floor);
  step.changes.news.push_back({SizeNews::Type::rolled_back, rollback.reason,
                               rollback_condition(rollback, step.view).message.str()});
  TrialRunner::adopt(step.record, std::move(rollback));
  step.save(SaveUrgency::urgent);
}

/// `had` can be below the trial's size, which rises with the recommendation.
void fail_trial(const KeeperStep& step, const Sizes& had, std::string_view reason,
                std::string_view evidence) {
  const auto& trial = *step.record.trial;
  roll_back(step,
            {.floor = same_fields(step.record.proven, trial.size),
             .tried = trial.size,
             .tried_since = trial.began,
             .reason = Name{reason},
             .evidence = Name{fmt::format("the trial of a smaller size ({}) failed: {}",
                                          describe(same_fields(had, trial.size)), evidence)}});
}

/// Whether the control is killed too, in a container whose memory the trial leaves alone.
bool control_shares(const SizedKill& kill, const KeeperStep& step) {
  const auto& trial = *step.record.trial;
  bool shares = false;
  step.view.for_each_controlled_pod([&](const kube::Pod& pod) {
    const auto* const container = pod.find(kill.container);
    shares |= container && container->oom_kill && step.now - container->oom_kill->finished < 24h &&
              !is_trial_pod(pod, trial);
  });
  return shares && trial.size.of(kill.container).memory == kube::Allocation{};
}

bool fail_on_kill(const KeeperStep& step, std::span<const Oom> ooms) {
  const auto& trial = *step.record.trial;
  const auto had = [](Amount tried, Amount amount) { return is_about_within(amount, tried); };
  const auto kills = kills_since(trial.began, step.view, ooms);
  const auto kill = std::ranges::find_if(kills, [&](const SizedKill& one) {
    return one.any_amount(trial.size, had) && !control_shares(one, step);
  });
  if (kill == kills.end()) return false;
  fail_trial(step, kill->size, "OomKill", kill->describe());
  return true;
}

void undo_on_kill(const KeeperStep& step, std::span<const Oom> ooms) {
  const auto& record = step.record;
  if (record.earlier.empty() || step.now - record.rolled_out_at >= decrease_is_watched_for) return;
  const auto since = std::max(record.passed_at, record.rolled_back_at + 1s);
  for (const auto& kill : kills_since(since, step.view, ooms)) {
    // A pod far below the proven size belongs to a later trial.
    if (!kill.any_amount(record.earlier, is_large_decrease) ||
        (record.rollback && !record.rollback->tried.empty() &&
         kill.any_amount(record.rollback->floor, is_large_decrease))) {
      continue;
    }
    roll_back(step, {.floor = record.earlier,
                     .reason = Name{"OomKillAfterDecrease"},
                     .evidence = Name{kill.describe() + " within a day of a decrease"}});
    return;
  }
}

void prove(const KeeperStep& step, const Sizes& size) {
  auto& record = step.record;
  if (step.now - record.rolled_out_at >= decrease_is_watched_for) record.earlier = {};
  record.earlier.raise(same_fields(record.proven, size));
  record.proven.overlay(size);
  record.passed_at = record.rolled_out_at = step.whole_second();
  step.save(SaveUrgency::prompt);
}

bool has_succeeded_in(const kube::Trial& trial, const kube::Pod& pod) {
  return pod.is_job() && pod.succeeded_at >= trial.began &&
         is_trial_pod(pod, trial, SizeSource::kubelet);
}

/// The amounts of the trial that a pod has really run with. A kubelet may not have lowered a limit.
Sizes amounts_tried(const KeeperStep& step) {
  const auto& trial = *step.record.trial;
  Sizes tried;
  step.view.for_each_controlled_pod([&](const kube::Pod& pod) {
    if (!pod.is_live() && !has_succeeded_in(trial, pod)) return;
    for (auto [name, size] : trial.size) {
      const auto* const container = pod.find(name);
      const auto has = container ? size_in_force(pod, *container) : Allocations{};
      for (const auto field : kube::size_fields) {
        if (field(has).value <= 0 || !is_about_within(field(has), field(size))) field(size) = {};
      }
      tried.raise(name, size);
    }
  });
  return tried;
}

/// An increase never waits, so the trial's amounts rise with what is wanted. One that is then no
/// large decrease any more leaves the trial.
void follow_increases(const KeeperStep& step, const Sizes& wanted) {
  auto& trial = *step.record.trial;
  Sizes followed;
  for (auto [name, size] : trial.size) {
    const auto least = kube::highest(wanted.of(name), step.record.common_use.of(name));
    for (const auto field : kube::size_fields) {
      if (field(size).value <= 0) continue;
      field(size) = std::max(field(size), field(least));
      const bool is_sized = field(wanted.of(name)).value > 0;
      if (!is_sized || !is_large_decrease(field(step.record.proven.of(name)), field(size)))
        field(size) = {};
    }
    followed.raise(name, size);
  }
  if (std::exchange(trial.size, followed) != followed) step.save(SaveUrgency::prompt);
}

/// Whether a trial that no pod is in should make way for one of `to_try`.
bool is_outdated(const Sizes& tried, const Sizes& to_try) {
  const auto differs = [&](const Sizes::Entry& one) {
    return std::ranges::any_of(kube::size_fields, [&](kube::SizeField field) {
      const auto old = field(tried.of(one.first));
      const auto fresh = field(to_try.of(one.first));
      return (old.value > 0) != (fresh.value > 0) || is_large_decrease(old, fresh) ||
             !is_about_within(fresh, old);
    });
  };
  return std::ranges::any_of(tried, differs) || std::ranges::any_of(to_try, differs);
}

}  // namespace

void TrialRunner::withdraw(kube::SizeRecord& record, Time now) {
  log_trial(record, TrialState::withdrawn, now);
  record.trial = {};
}

void TrialRunner::adopt(kube::SizeRecord& record, kube::Rollback rollback) {
  if (rollback.tried.empty()) {
    record.earlier = {};
    withdraw(record, rollback.at);
  } else {
    log_trial(record, TrialState::failed, rollback.at, {}, rollback.evidence.view());
    end_trial(record, rollback.at, true);
  }
  record.proven.raise(rollback.floor);
  record.rolled_back_at = rollback.at;
  record.rollback = Boxed{std::move(rollback)};
}

void TrialRunner::watch(const KeeperStep& step, std::span<const Oom> ooms) {
  counter_.observe(step);
  verdict_ = TrialVerdict::Type::fine;
  auto& trial = step.record.trial;
  if (trial && has_trial_pods() && !std::exchange(trial->has_reached_a_pod, true)) {
    log_trial(step.record, TrialState::running, step.now);
    step.save(SaveUrgency::prompt);
    step.changes.news.push_back(
        {SizeNews::Type::trial_started,
         {},
         fmt::format("up to {} of the pods try a smaller size ({}) for {}", trial->places,
                     describe(trial->size), kube::readable(trial->lasts))});
  }
  if (trial && !fail_on_kill(step, ooms)) {
    const auto verdict = judge_trial(step.record);
    verdict_ = verdict.type;
    if (verdict_ == TrialVerdict::Type::worse)
      fail_trial(step, trial->size, verdict.reason, verdict.evidence);
  }
  watch_roll_out(step);
  undo_on_kill(step, ooms);
}

void TrialRunner::watch_roll_out(const KeeperStep& step) {
  const auto& earlier = step.record.earlier;
  std::int64_t pods = 0;
  if (!earlier.empty()) {
    step.view.for_each_controlled_pod([&](const kube::Pod& pod) {
      pods += pod.is_live() && !needs_restoring(pod, {.floor = earlier}) ? 1 : 0;
    });
  }
  if (pods < std::exchange(pods_at_earlier_size_, pods) && !earlier.empty())
    step.record.rolled_out_at = step.whole_second();
}

bool TrialRunner::has_passed(const KeeperStep& step) const {
  const auto& trial = *step.record.trial;
  // New pods get the proven size, so a trial that passed outside a window would spread.
  if (step.view.pause_at(step.now) || step.view.settings->decreases.are_outside_windows(step.now))
    return false;
  bool has_succeeded = false;
  step.view.for_each_controlled_pod(
      [&](const kube::Pod& pod) { has_succeeded |= has_succeeded_in(trial, pod); });
  return has_succeeded ||
         (trial.passed >= trial.lasts && has_trial_pods() && !counter_.has_unready_trial_pod() &&
          verdict_ == TrialVerdict::Type::fine);
}

void TrialRunner::start(const KeeperStep& step, kube::Sizes size) {
  step.record.trial = Boxed{kube::Trial{.size = std::move(size),
                                        .began = step.whole_second(),
                                        .lasts = step.view.settings->decreases.trial_duration,
                                        .places = places_for(step.view),
                                        .counted_until = step.now,
                                        .startup = usual_startup(step.view)}};
  step.save(SaveUrgency::prompt);
  watch(step, {});
}

void TrialRunner::advance(const KeeperStep& step, const Wish& wish) {
  auto& trial = step.record.trial;
  const auto lasts = step.view.settings->decreases.trial_duration;
  const auto give_up = [&] {
    withdraw(step.record, step.now);
    step.save(SaveUrgency::prompt);
  };
  if (trial && (lasts <= 0s || step.view.pin_at(step.now))) give_up();
  if (trial) {
    trial->lasts = lasts;
    if (std::exchange(trial->places, places_for(step.view)) != trial->places)
      step.save(SaveUrgency::prompt);
    follow_increases(step, wish.wanted);
    const auto places = places_in(*trial, step.view);
    const bool is_idle = places.taken + places.promised == 0;
    if (!trial->size.empty() && has_passed(step)) {
      const auto tried = amounts_tried(step);
      log_trial(step.record, TrialState::passed, step.now, tried);
      prove(step, tried);
      end_trial(step.record, step.now, false);
      step.changes.news.push_back(
          {SizeNews::Type::trial_passed,
           {},
           fmt::format("the smaller size ({}) passed its trial, so other pods may get it",
                       describe(tried))});
      // `wish` is from before the new proven size.
      return;
    }
    const bool is_unwanted = (!wish.may_start && !trial->has_reached_a_pod) ||
                             (!wish.to_try.empty() && is_outdated(trial->size, wish.to_try));
    if (trial->size.empty() || (is_idle && is_unwanted)) give_up();
  }
  if (trial || wish.to_try.empty() || !wish.may_start) return;
  if (lasts > 0s) {
    start(step, wish.to_try);
  } else {
    prove(step, wish.to_try);
  }
}

std::optional<Time> TrialRunner::revisit_at(const kube::SizeRecord& record) const {
  if (!record.trial || !has_trial_pods()) return std::nullopt;
  const auto& trial = *record.trial;
  if (counter_.has_unready_trial_pod()) return trial.counted_until + 2s;
  if (trial.passed >= trial.lasts) return std::nullopt;
  return trial.counted_until + std::max<Duration>(trial.lasts - trial.passed, 100ms);
}

}  // namespace plumb::sizing
