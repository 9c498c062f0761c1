#include "sizing/decrease/size_keeper.hpp"

#include "sizing/decrease/busy_pods.hpp"
#include "sizing/decrease/heap_floor.hpp"
#include "sizing/decrease/kills.hpp"
#include "sizing/decrease/rescues.hpp"
#include "sizing/decrease/rollback.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/decrease/trial_pods.hpp"
#include "sizing/decrease/wanted_size.hpp"

namespace plumb::sizing {
namespace {

using kube::Sizes;

void follow_images(const KeeperStep& step) {
  const auto* const pod = step.view.template_owner ? nullptr : step.view.newest_pod();
  if (!step.view.template_owner && !pod) return;
  const auto images = pod ? pod->images : step.view.template_owner->images;
  const auto old = std::exchange(step.record.images, images);
  if (old == images || old == 0 || !step.record.rollback) return;
  step.record.rollback = {};
  step.save(SaveUrgency::prompt);
}

void forget_old(const KeeperStep& step) {
  auto& record = step.record;
  forget_old_rescues(step);
  const auto has_ended = [&](const kube::TemplateIncrease& one) {
    return !still_wins(one, step.view.pin_at(step.now), step.now);
  };
  if (std::erase_if(record.increases, has_ended) > 0) step.save(SaveUrgency::prompt);
  if (record.rollback && step.now - record.rollback->at >= rollback_lasts) {
    record.rollback = {};
    step.save(SaveUrgency::prompt);
  }
  if (record.stated.empty()) return;
  record.proven.erase_if([&](const Sizes::Entry& one) {
    return !record.stated.has(one.first) && !step.view.has_container(one.first) &&
           !kube::find(step.view.vpa->recommendation(), one.first);
  });
}

void note_kills_at_fixed_limits(const KeeperStep& step, std::span<const Oom> ooms) {
  const StatedRules rules{step.view};
  const auto before = step.record.killed_at;
  const bool keeps_limits = step.view.settings->limits.memory.type == LimitRule::Type::keep &&
                            !find_condition(step.view.vpa->status, "OomRaisesLimited");
  step.record.killed_at.erase_if([&](const Sizes::Entry& one) {
    return rules.was_in_surge(one.first, Resource::memory, one.second.memory.limit, Time{});
  });
  for (const auto& kill : kills_since(
           std::max(step.now - 24h, step.view.forgotten_before(step.now)), step.view, ooms)) {
    const auto* const pod = kill.pod ? kill.pod : step.view.newest_pod();
    const auto* const container = pod ? pod->find(kill.container) : nullptr;
    const auto limit = kill.size.of(kill.container).memory.limit;
    if (!container || kill.cause != kube::OomCause::kill ||
        !(keeps_limits || heap_of(*container, step.view).follows_limit) ||
        rules.was_in_surge(kill.container, Resource::memory, limit, kill.at) ||
        limit <= step.record.killed_at.of(kill.container).memory.limit) {
      continue;
    }
    step.record.killed_at[kill.container].memory.limit = limit;
  }
  if (step.record.killed_at != before) step.save(SaveUrgency::urgent);
}

/// A limit that no pod has any more proves nothing about one that a rule adds later.
void forget_lost_limits(const KeeperStep& step) {
  if (step.record.trial) return;
  const auto reached = largest_sizes(step.view, false);
  for (const auto& [name, size] : reached) {
    for (const auto resource : all_resources) {
      if (size[resource].request.value > 0 && size[resource].limit.value <= 0 &&
          step.record.proven.of(name)[resource].limit < no_limit[resource]) {
        step.record.proven[name][resource].limit = {};
      }
    }
  }
}

/// A limit that a rule adds is a decrease from `no_limit`.
void note_missing_limits(const KeeperStep& step, const kube::Pod& pod, const Sizes& wanted) {
  for (const auto& [name, size] : wanted) {
    for (const auto resource : all_resources) {
      auto& proven = step.record.proven[name][resource].limit;
      if (proven.value <= 0 && size[resource].limit.value > 0 &&
          !pod.find(name)->current().limits[resource] &&
          step.view.settings->limits[resource].type == LimitRule::Type::formula) {
        proven = no_limit[resource];
      }
    }
  }
}

bool has_moved_far(Amount from, Amount to) {
  return from.value > 0 && (is_large_decrease(from, to) || is_large_decrease(to, from));
}

/// The proven size rises to what an increase has reached, and falls to a cap. It does not rise
/// under a proportional rule, whose increases are given back without a trial.
void follow_reached_sizes(const KeeperStep& step, const Sizes& wanted, const Sizes& within_caps) {
  const auto reached = largest_sizes(step.view, true);
  const StatedRules rules{step.view};
  for (const auto& [name, size] : wanted) {
    auto& proven = step.record.proven[name];
    for (const auto field : kube::size_fields) {
      const auto old = field(proven);
      const auto largest = field(reached.of(name));
      if (old == no_limit[field.resource]) continue;
      if (rules.effects_on(name, field.resource).has_floor_rule) {
        field(proven) = old.value > 0 ? old : field(step.record.stated.of(name));
      } else {
        field(proven) = old.value > 0 ? std::max(old, std::min(largest, field(size))) : largest;
      }
      if (const auto cap = field(within_caps.of(name)); cap.value > 0 && cap < old)
        field(proven) = cap;
      if (has_moved_far(old, field(proven))) step.save(SaveUrgency::prompt);
    }
  }
}

/// The amounts of `wanted` that are a large decrease, in containers that may be lowered.
Sizes large_decreases(const Sizes& proven, const Sizes& wanted, std::span<const Name> unlearned) {
  Sizes large;
  for (auto [name, size] : wanted) {
    if (std::ranges::count(unlearned, name) > 0) continue;
    for (const auto field : kube::size_fields) {
      if (!is_large_decrease(field(proven.of(name)), field(size))) field(size) = {};
    }
    large.raise(name, size);
  }
  return large;
}

bool has_pod_above(const Sizes& wanted, const VpaView& view, std::span<const Name> unlearned) {
  const auto largest = largest_sizes(view, false);
  return std::ranges::any_of(wanted, [&](const Sizes::Entry& one) {
    return std::ranges::count(unlearned, one.first) == 0 &&
           std::ranges::any_of(all_resources, [&](Resource resource) {
             const auto request = one.second[resource].request;
             return request.value > 0 &&
                    !is_about_within(largest.of(one.first)[resource].request, request);
           });
  });
}

/// The message changes with each rescue. That wakes the updater, which no checkpoint does then.
kube::Condition checkpoint_not_saved(const Name& error, const kube::SizeRecord& record) {
  auto message = fmt::format("no decrease starts while the checkpoint cannot be saved ({})", error);
  if (!record.rescued_pods.empty()) {
    const auto& last = *std::ranges::max_element(record.rescued_pods, {}, &kube::PodFloor::at);
    message +=
        fmt::format(", and a failover would forget the rescue at {}", kube::format_time(last.at));
  }
  return condition("DecreasesPaused", true, "CheckpointNotSaved", message);
}

std::optional<kube::Condition> why_decreases_pause(const SizeKeeper::Inputs& in,
                                                   const kube::SizeRecord& record, bool waits) {
  if (!in.save_error.empty() && (waits || !record.rescued_pods.empty()))
    return checkpoint_not_saved(in.save_error, record);
  if (!waits || !in.trials_paused_until || record.trial ||
      in.view.settings->decreases.trial_duration <= 0s)
    return std::nullopt;
  return condition(
      "DecreasesPaused", true, "TooManyFailedTrials",
      fmt::format("over 20% of the cluster's trials failed within an hour, so no trial "
                  "starts until {}",
                  kube::format_time(*in.trials_paused_until)));
}

}  // namespace

SizeKeeper::SizeKeeper(const VpaView& view, Time now)
    : record_(first_record(view)), began_(std::chrono::floor<std::chrono::milliseconds>(now)) {
  record_.yesterday = trouble_so_far(view, now);
  record_.day_began = now;
  changes_.urgency = SaveUrgency::routine;
  if (view.sizes) load(*view.sizes);
}

void SizeKeeper::load(const kube::SizeRecord& stored) {
  const auto revision = std::max(record_.revision, stored.revision);
  if (stored.writer != began_ && stored.revision > last_loaded_) {
    const auto ours = std::exchange(record_, stored).rollback;
    trials_ = {};
    tracker_ = {};
    wanted_.clear();
    if (ours && ours->at > stored.rolled_back_at) adopt(*ours);
  }
  last_loaded_ = std::max(last_loaded_, stored.revision);
  record_.revision = revision;
}

void SizeKeeper::adopt(kube::Rollback rollback) {
  TrialRunner::adopt(record_, std::move(rollback));
  changes_.urgency = SaveUrgency::urgent;
}

kube::SizeRecordPtr SizeKeeper::save() {
  ++record_.revision;
  record_.writer = began_;
  return std::make_shared<const kube::SizeRecord>(record_);
}

void SizeKeeper::observe(const VpaView& view, std::span<const Oom> ooms, Time now) {
  const KeeperStep step{view, record_, now, changes_};
  wanted_.clear();
  if (view.sizes) load(*view.sizes);
  if (auto rollback = rollback_in_status(view.vpa->status, record_.rolled_back_at))
    adopt(std::move(*rollback));
  if (follow_template(record_, current_template(view), view.pin_at(now), now))
    step.save(SaveUrgency::prompt);
  follow_images(step);
  forget_old(step);
  note_kills_at_fixed_limits(step, ooms);
  trials_.watch(step, ooms);
  tracker_.observe(step, ooms);
}

void SizeKeeper::revisit(const VpaView& view, Time now) {
  if (!wanted_.lasts_at(now) || record_.trial) {
    observe(view, {}, now);
    return;
  }
  const KeeperStep step{view, record_, now, changes_};
  forget_old(step);
  trials_.watch(step, {});
}

void SizeKeeper::forget_usage(Time now) {
  TrialRunner::withdraw(record_, now);
  record_.killed_at = record_.common_use = {};
  record_.busy_pods = {};
  windows_ = {};
  changes_.urgency = SaveUrgency::urgent;
}

bool SizeKeeper::stand_by(Time now) {
  if (record_.trial) changes_.urgency = std::max(changes_.urgency, SaveUrgency::prompt);
  TrialRunner::withdraw(record_, now);
  if (!standing_by_since_) standing_by_since_ = now;
  if (now - *standing_by_since_ < decrease_is_watched_for) return true;
  record_.proven = {};
  return record_.rollback || !record_.increases.empty() || !record_.changes.empty();
}

void SizeKeeper::add_samples(const VpaView& view, std::span<const Sample> samples,
                             std::vector<std::pair<Name, Amount>> peaks, Time now) {
  const KeeperStep step{view, record_, now, changes_};
  std::vector<std::pair<PodId, const kube::Pod*>> pods;
  pods.reserve(view.pod_count());
  view.for_each_controlled_pod([&](const kube::Pod& pod) {
    if (pod.is_live()) pods.emplace_back(id_of(pod), &pod);
  });
  std::ranges::sort(pods);
  for (const auto& sample : samples) {
    const auto found =
        std::ranges::lower_bound(pods, sample.pod, {}, &decltype(pods)::value_type::first);
    if (found == pods.end() || found->first != sample.pod) continue;
    const auto& pod = *found->second;
    const auto* const container = pod.find(sample.container);
    if (!container) continue;
    const auto trend = windows_.add(pod, *container, sample);
    if (sample.used.cpu) TroubleCounter::count_reading(step, pod, trend.pinned_readings);
    rescue_if_needed(step, pod, sample, trend);
  }
  use_ = std::make_shared<const RecentUse>(
      RecentUse{windows_.summarize(view, now), std::move(peaks), record_.rescued_pods});
}

/// Also brings the proven size up to date with it.
const Sizes& SizeKeeper::follow_wanted_size(const KeeperStep& step,
                                            const kube::Recommendation& recommendation,
                                            const kube::Pod& newest) {
  const WantedSizeCache::Inputs inputs{step, recommendation, *use_};
  if (const auto* const known = wanted_.find(inputs)) return *known;
  const auto fingerprint = WantedSizeCache::fingerprint_of(inputs);
  const WantedSize size{step, recommendation, *use_};
  auto wanted = size.for_pod_like(newest, FloorChoice::Usage::none);
  if (!wanted.empty()) {
    forget_lost_limits(step);
    note_missing_limits(step, newest, wanted);
    follow_reached_sizes(step, wanted, size.proven_within_caps(newest));
  }
  return wanted_.store(std::move(wanted), fingerprint, step);
}

/// Returns whether a pod waits for a decrease while there is a cause to pause decreases.
bool SizeKeeper::follow_recommendation(const KeeperStep& step, const Inputs& in) {
  const auto* const newest = in.view.newest_pod();
  if (!newest || !use_ || in.recommendation.empty()) return false;
  standing_by_since_.reset();
  const auto& wanted = follow_wanted_size(step, in.recommendation, *newest);
  if (wanted.empty()) {
    trials_.advance(step, {wanted});
    return false;
  }
  const auto mode = in.view.vpa->spec.mode();
  const bool has_learned = in.unlearned.size() < in.recommendation.size();
  const auto* const calmest = has_learned ? record_busy_pods(step, *use_, wanted) : nullptr;
  auto to_try = large_decreases(record_.proven, wanted, in.unlearned);
  const bool needs_trial = in.view.settings->decreases.trial_duration > 0s;
  // A running pod tries no less than it uses.
  if (!to_try.empty() && needs_trial && mode != kube::UpdateMode::initial && !newest->is_job()) {
    const WantedSize size{step, in.recommendation, *use_};
    to_try = calmest ? large_decreases(record_.proven,
                                       size.for_pod_like(*calmest, FloorChoice::Usage::own),
                                       in.unlearned)
                     : Sizes{};
  }
  const bool may_start = !in.view.is_paused_or_pinned(in.now) &&
                         !in.view.settings->decreases.are_outside_windows(in.now) &&
                         !(needs_trial && in.trials_paused_until);
  const bool waits = (!in.save_error.empty() || in.trials_paused_until) &&
                     (!to_try.empty() || has_pod_above(wanted, in.view, in.unlearned));
  trials_.advance(step, {wanted, std::move(to_try), may_start});
  return waits;
}

std::vector<kube::Condition> SizeKeeper::decide(const Inputs& in) {
  const KeeperStep step{in.view, record_, in.now, changes_};
  const bool waits = follow_recommendation(step, in);
  std::vector<kube::Condition> conditions;
  if (record_.rollback) conditions.push_back(rollback_condition(*record_.rollback, in.view));
  for (const auto& condition :
       {rescues_stopped(record_, in.view), why_decreases_pause(in, record_, waits)}) {
    if (condition) conditions.push_back(*condition);
  }
  return conditions;
}

}  // namespace plumb::sizing
