#include "sizing/decrease/trouble_counter.hpp"

#include "sizing/decrease/rollback.hpp"
#include "sizing/decrease/trial_pods.hpp"

namespace plumb::sizing {
namespace {

constexpr Duration assumed_startup = 200s;

/// A starting pod is not in trouble until it has taken three times as long as usual.
Duration startup_allowance(const kube::SizeRecord& record) {
  return 3 * (record.trial ? record.trial->startup : assumed_startup);
}

std::uint32_t hash_of_spec(const kube::Pod& pod) {
  std::uint64_t hash = 0;
  for (const auto& container : pod.containers) {
    const auto size = kube::allocations_of(container.spec);
    for (const auto field : kube::size_fields)
      hash = hash * 1'000'003 + static_cast<std::uint64_t>(field(size).value);
  }
  return static_cast<std::uint32_t>(hash ^ (hash >> 32U));
}

std::uint8_t containers_restarted_by_resize(const kube::Pod& pod) {
  return static_cast<std::uint8_t>(std::ranges::count_if(pod.containers, [](const auto& one) {
    return one.restarts_on_resize != PerResource<bool>{};
  }));
}

void begin_day_if_due(kube::SizeRecord& record, Time now) {
  if (now - record.day_began < 24h) return;
  record.yesterday = std::exchange(record.today, {});
  record.day_began = now;
}

}  // namespace

auto TroubleCounter::group_of(const kube::Pod& pod, const kube::SizeRecord& record) -> Group {
  if (record.rollback && needs_restoring(pod, *record.rollback)) return Group::none;
  const auto& trial = record.trial;
  return trial && is_trial_pod(pod, *trial, SizeSource::kubelet) ? Group::trial : Group::control;
}

auto TroubleCounter::look_at(const kube::Pod& pod, const KeeperStep& step) -> Watched {
  // A Job starts a new pod where another owner's pod would restart.
  const bool has_failed = pod.phase == kube::PodPhase::failed && !pod.meta.deleting && pod.is_job();
  return {.id = kube::pod_id(pod.meta.uid.view()),
          .counted_until = step.now,
          .excused_until = start_of(pod) + startup_allowance(step.record),
          .restarts = pod.restarts + (has_failed ? 1 : 0),
          .size = hash_of_spec(pod),
          .group = group_of(pod, step.record),
          .is_running = pod.is_live() && pod.started,
          .is_ready = pod.ready_since.has_value()};
}

void TroubleCounter::count(const KeeperStep& step, Group group, const kube::Trouble& trouble) {
  auto& trial = step.record.trial;
  const bool is_on = trial && trial->has_reached_a_pod;
  if (group == Group::control) step.record.today += trouble;
  if (group == Group::control && is_on) trial->control += trouble;
  if (group == Group::trial && trial) trial->tried += trouble;
  if (is_on && trouble.restarts > 0) step.save(SaveUrgency::prompt);
}

void TroubleCounter::count_reading(const KeeperStep& step, const kube::Pod& pod,
                                   int pinned_readings) {
  // One reading at the limit is a burst.
  count(step, group_of(pod, step.record), {.readings = 1, .pinned = pinned_readings > 1 ? 1 : 0});
}

void TroubleCounter::compare(const Watched& before, Watched& after, const kube::Pod& pod,
                             const KeeperStep& step) {
  after.forgiven = before.forgiven;
  after.excused_until = before.is_running ? before.excused_until : after.excused_until;
  if (const auto restarting = containers_restarted_by_resize(pod);
      after.size != before.size && restarting > 0) {
    after.forgiven = restarting;
    after.excused_until = step.now + startup_allowance(step.record);
  }
  const auto restarts = std::max(after.restarts - before.restarts, 0);
  const auto forgiven = std::min<std::int32_t>(restarts, after.forgiven);
  after.forgiven -= static_cast<std::uint8_t>(forgiven);
  const bool went_down = before.is_ready && !after.is_ready && after.is_running;
  // One update of a pod can show both the new size and the restart that it caused.
  const auto group = after.group == Group::trial ? after.group : before.group;
  count(step, group, {.restarts = restarts - forgiven, .outages = went_down ? 1 : 0});
}

/// A pod that has been Ready all along adds the time in which no leader counted.
void TroubleCounter::resume(const KeeperStep& step) {
  const auto& trial = step.record.trial;
  step.view.for_each_controlled_pod([&](const kube::Pod& pod) {
    auto& one = pods_.emplace_back(look_at(pod, step));
    if (one.group != Group::trial) return;
    if (pod.ready_since) {
      one.counted_until =
          std::min(std::max({trial->counted_until, *pod.ready_since, pod.resized_at}), step.now);
    }
    const auto stored =
        std::ranges::find(trial->restart_counts, one.id, &std::pair<PodId, std::int64_t>::first);
    if (stored != trial->restart_counts.end()) {
      one.restarts =
          static_cast<std::int32_t>(std::min<std::int64_t>(stored->second, one.restarts));
    } else if (pod.meta.created > trial->counted_until) {
      one.restarts = 0;
    }
  });
  std::ranges::sort(pods_, {}, &Watched::id);
}

void TroubleCounter::count_time(const KeeperStep& step) const {
  Duration ready_in_trial{};
  for (const auto& one : pods_) {
    if (!one.is_running || step.now <= one.counted_until) continue;
    const auto span = step.now - one.counted_until;
    const auto unexcused = std::clamp(step.now - one.excused_until, Duration{}, span);
    count(step, one.group, {.pod_time = span, .unready = one.is_ready ? 0s : unexcused});
    if (one.group == Group::trial && one.is_ready) ready_in_trial += span;
  }
  if (auto& trial = step.record.trial) {
    trial->passed += ready_in_trial / std::max<std::int64_t>(trial_pods(), 1);
    trial->counted_until = step.now;
  }
}

void TroubleCounter::store_trial_pods(const KeeperStep& step) const {
  constexpr std::size_t most_stored = 512;
  std::vector<std::pair<PodId, std::int64_t>> counts;
  for (const auto& one : pods_) {
    if (one.group == Group::trial && counts.size() < most_stored)
      counts.emplace_back(one.id, one.restarts);
  }
  if (std::exchange(step.record.trial->restart_counts, counts) != counts)
    step.save(SaveUrgency::prompt);
}

void TroubleCounter::observe(const KeeperStep& step) {
  if (!std::exchange(has_resumed_, true)) resume(step);
  begin_day_if_due(step.record, step.now);
  count_time(step);
  const auto earlier = std::exchange(pods_, {});
  pods_.reserve(step.view.pod_count());
  step.view.for_each_controlled_pod([&](const kube::Pod& pod) {
    auto& fresh = pods_.emplace_back(look_at(pod, step));
    const auto known = std::ranges::lower_bound(earlier, fresh.id, {}, &Watched::id);
    if (known != earlier.end() && known->id == fresh.id) {
      compare(*known, fresh, pod, step);
    } else if (step.now - pod.meta.created < longest_cache_lag) {
      count(step, fresh.group, {.restarts = fresh.restarts});
    }
  });
  std::ranges::sort(pods_, {}, &Watched::id);
  if (step.record.trial) store_trial_pods(step);
}

bool TroubleCounter::has_unready_trial_pod() const {
  return std::ranges::any_of(
      pods_, [](const Watched& one) { return one.runs_in_trial() && !one.is_ready; });
}

kube::Trouble trouble_so_far(const VpaView& view, Time now) {
  kube::Trouble trouble;
  double restarts = 0;
  view.for_each_controlled_pod([&](const kube::Pod& pod) {
    if (!pod.is_live() || !pod.started || *pod.started >= now) return;
    const auto age = now - *pod.started;
    const auto last_day = std::min<Duration>(age, 24h);
    trouble.pod_time += last_day;
    restarts += pod.restarts * to_seconds(last_day) / to_seconds(age);
  });
  trouble.restarts = std::llround(restarts);
  return trouble;
}

Duration usual_startup(const VpaView& view) {
  std::vector<Duration> all;
  view.for_each_controlled_pod([&](const kube::Pod& pod) {
    // A longer time ended with a later recovery, and not with the start.
    if (pod.ready_since && pod.started && *pod.ready_since - *pod.started <= 1h)
      all.push_back(std::max(*pod.ready_since - *pod.started, Duration{}));
  });
  std::ranges::sort(all);
  return all.empty() ? assumed_startup : all[(all.size() - 1) / 2];
}

}  // namespace plumb::sizing
