#include "sizing/recommender/vpa_history.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "kube/api/pod_patch.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/history/evidence.hpp"
#include "sizing/history/future_times.hpp"
#include "sizing/recommender/estimator_factories.hpp"
#include "sizing/recommender/recommend.hpp"
#include "sizing/settings/estimator_names.hpp"

namespace plumb::sizing {
namespace {

/// The highest peak that gives a memory target of at most `request`.
Amount highest_peak_within(Amount request, const RecommenderRules& rules) {
  // A target is the end of a bucket plus the margin, rounded down.
  const auto bucket = bucket_of(Resource::memory, times(request, 1.000001 / (1 + rules.margin)));
  return times(bucket_start(Resource::memory, bucket), 0.999);
}

/// Saved weights have grown by the old half-life since their reference time. This moves the
/// reference to the last sample, where the weights mean the same under any half-life.
void convert_half_lives(kube::SavedHistory& saved, const HistoryRules& rules) {
  for (const auto resource : all_resources) {
    auto& histogram = saved.histograms[resource];
    const auto old = saved.half_life[resource];
    if (old == 0s || old / 1ms == rules.half_life[resource] / 1ms || !histogram.reference ||
        !saved.last_sample) {
      continue;
    }
    const auto since = *saved.last_sample - *std::exchange(histogram.reference, saved.last_sample);
    // A reference time may lie a window ahead, which can be very many short half-lives.
    histogram.total_weight *= std::exp2(std::min(-to_seconds(since) / to_seconds(old), 2.0));
  }
}

}  // namespace

ContainerEstimator& VpaHistory::estimator_of(Container& container) const {
  if (!container.estimator)
    container.estimator = make_estimator(estimator_, container, rules_for(container.name()));
  return *container.estimator;
}

HistoryRules VpaHistory::rules_for(const Name& container) const {
  return rules_.history_for(view_->vpa->spec, container);
}

Amount VpaHistory::memory_percentile_of(const ContainerHistory& history) const {
  return history.memory()
      .histogram(rules_for(history.name()))
      .percentile(rules_.target_percentile.memory);
}

VpaViewPtr VpaHistory::set_view(VpaViewPtr view, Time now) {
  auto previous = std::exchange(view_, std::move(view));
  if (!previous) raises_.resume(*view_);
  last_observed_ = now;
  raises_.observe(*view_, now);
  const auto chosen = view_->settings->recommender.estimator;
  if (std::exchange(estimator_, chosen) != chosen) {
    for (auto& container : containers_) container.estimator = nullptr;
  }
  return previous;
}

/// If the kill may not raise the memory, or the container's size at the kill is unknown, the kill
/// only keeps the target from falling below the current request.
std::optional<OomBump> VpaHistory::add(const Oom& oom, Time now) {
  auto& container = containers_[oom.container];
  auto& estimator = estimator_of(container);
  const auto rules = rules_for(oom.container);
  const auto bump = container.memory().bump_for(oom, rules);
  if (!bump) return std::nullopt;
  const bool raises = oom.size.is_exact && raises_.admit(oom.container, *bump, *view_, now);
  const auto peak = raises ? *bump : highest_peak_within(oom.size.request, rules_);
  container.memory().add(oom, peak, rules);
  estimator.add_oom(peak, oom.at);
  // No sample shows how much it used at the end.
  if (oom.size.is_exact)
    note_peak(container.evidence().peaks, oom.at,
              oom.cause == kube::OomCause::kill ? oom.size.limit : oom.size.request);
  return OomBump{oom, raises ? *bump : oom.size.request};
}

std::vector<Oom> VpaHistory::track_pods(Time now) {
  // Without pods, assume that the containers in the status still exist.
  if (!view_->has_started_pods()) {
    for (const auto& entry : view_->vpa->recommendation()) containers_[entry.container];
  }
  // During a rollout, the number of containers comes from the newest pod that has this one.
  std::map<Name, std::pair<Time, std::int32_t>> newest;
  std::vector<Oom> ooms;
  view_->for_each_pod([&](const kube::Pod& pod) {
    if (pod.containers.size() > kube::most_containers) return;
    const std::pair own{pod.meta.created, count_sized(pod, view_->vpa->spec)};
    for (const auto& container : pod.containers) {
      if (!view_->vpa->spec.sizes(container)) continue;
      auto& latest = newest[container.name];
      latest = std::max(latest, own);
      containers_[container.name].set_containers_in_pod(latest.second);
      // A kill from before this replica became the leader still counts, for one window.
      if (container.oom_kill &&
          now - container.oom_kill->finished < rules_for(container.name).memory_window) {
        ooms.push_back(oom_of(pod, container));
      }
    }
  });
  return ooms;
}

std::vector<Name> VpaHistory::count_runs() {
  std::vector<Name> changed;
  if (!view_->vpa->spec.targets_jobs()) return changed;
  std::multimap<Time, const kube::Pod*> succeeded;
  view_->for_each_pod([&](const kube::Pod& pod) {
    if (pod.succeeded_at) succeeded.emplace(*pod.succeeded_at, &pod);
  });
  for (auto& container : containers_) {
    for (const auto& [ended, pod] : succeeded) {
      if (pod->find(container.name()) && note_run(container.evidence(), start_of(*pod), ended))
        changed.push_back(container.name());
    }
  }
  return changed;
}

std::vector<Name> VpaHistory::forget_deleted_pods(Time now) {
  std::vector<Name> changed;
  const PodIds is_present{*view_};
  for (auto& history : containers_) {
    // A pod that is not in the cache may be very new, or may reappear in a stale cache after a
    // failover. If its window were closed now, its peak and its OOM kills would count twice.
    const auto keep = [&](const kube::PeakWindow& window) {
      return is_present(window.pod) ||
             now - std::max(window.last_sample, window.last_oom) < longest_cache_lag;
    };
    if (history.memory().retain(keep, rules_for(history.name()))) changed.push_back(history.name());
  }
  return changed;
}

bool VpaHistory::add(const Sample& sample) {
  auto& container = containers_[sample.container];
  // An estimator that started from the history afterwards would count this sample twice.
  auto& estimator = estimator_of(container);
  if (!container.add(sample, rules_for(sample.container))) return false;
  estimator.add(sample);
  raises_.note_sample(sample, *view_);
  return true;
}

std::vector<Name> VpaHistory::remove_future_times(Time now) {
  std::vector<Name> changed;
  for (auto& container : containers_) {
    if (!container.remove_future_times(rules_for(container.name()), now)) continue;
    if (container.estimator) container.estimator->remove_future_times(now);
    changed.push_back(container.name());
  }
  return changed;
}

void VpaHistory::merge(const ContainerHistory& earlier) {
  auto& container = containers_[earlier.name()];
  // An estimator that has seen little does better to start again from the merged history.
  if (!is_warm(container, rules_)) container.estimator = nullptr;
  container.merge(earlier, rules_for(earlier.name()));
}

void VpaHistory::forget_usage() {
  for (auto& container : containers_) container = Container{container.name()};
  raises_ = {};
}

std::vector<Name> VpaHistory::expire() {
  // Age is measured against the workload's own newest sample, so that neither an outage of the
  // metrics nor a month between two runs of a CronJob withdraws a recommendation.
  const auto newest = containers_.last_sample();
  if (!newest || !view_->has_started_pods()) return {};
  std::vector<Name> expired;
  for (const auto& history : containers_) {
    const auto& name = history.name();
    const auto rules = rules_for(name);
    const auto last = history.last_sample();
    const bool is_recent = last && (*newest - *last) / rules.memory_window < rules.windows_kept;
    if (!is_recent && !view_->has_container(name)) expired.push_back(name);
  }
  for (const auto& name : expired) containers_.erase(name);
  return expired;
}

/// Without a pod to count, a container whose samples stopped earlier is assumed to have been
/// removed or renamed.
std::ptrdiff_t VpaHistory::containers_sharing_minimum(const ContainerHistory& own) const {
  if (own.containers_in_pod() > 0) return own.containers_in_pod();
  const auto last = own.last_sample().value_or(Time{});
  return std::ranges::count_if(containers_, [&](const ContainerHistory& other) {
    return !view_->vpa->spec.policy_for(other.name()).off &&
           last - other.last_sample().value_or(last) < 5min;
  });
}

VpaHistory::Estimated VpaHistory::estimate(Derivation* derivation) {
  const auto& vpa = *view_->vpa;
  Estimated result;
  result.recommendation.reserve(containers_.size());
  for (auto& container : containers_) {
    const auto& name = container.name();
    auto& estimator = estimator_of(container);
    const auto processors =
        processors_for(name, containers_sharing_minimum(container), *view_, rules_);
    const auto rules = rules_for(name);
    if (estimator.update({container, rules, processors, is_warm(container, rules_)}))
      result.to_save.push_back(name);
    if (auto entry = recommend_container(container, rules, estimator, processors, vpa, derivation))
      result.recommendation.push_back(std::move(*entry));
  }
  return result;
}

bool VpaHistory::has_memory_risen(const Name& name) {
  auto& container = containers_[name];
  const auto percentile = memory_percentile_of(container);
  return percentile > std::exchange(container.memory_percentile, percentile);
}

std::optional<Time> VpaHistory::load(const kube::Checkpoint& checkpoint, bool replaces_ours) {
  const auto& name = checkpoint.container;
  if (!rules_.saves_history) {
    // Prometheus says how long the container has been watched, but misses short peaks and runs.
    if (const auto& stored = checkpoint.history.evidence) {
      sizing::merge(containers_[name].evidence(),
                    {.runs = stored->runs, .last_run = stored->last_run, .peaks = stored->peaks});
    }
    return std::nullopt;
  }
  const auto rules = rules_for(name);
  auto saved = checkpoint.history;
  convert_half_lives(saved, rules);
  // This replica's clock may be the wrong one, so a time must be in the writer's future too.
  const auto latest = std::max(last_observed_, saved.saved_at.value_or(Time{}));
  const bool had_future_times = sizing::remove_future_times(saved, rules, latest);

  auto& container = containers_[name];
  Container other{name, saved};
  if (replaces_ours) {
    other.set_containers_in_pod(container.containers_in_pod());
    other.memory_percentile = memory_percentile_of(other);
    if (const auto& state = saved.estimator_state;
        state && state->estimator == name_of(estimator_)) {
      auto estimator = make_estimator(estimator_, ContainerHistory{name}, rules);
      if (estimator->restore(state->text)) other.estimator = std::move(estimator);
    }
    if (other.estimator && had_future_times) other.estimator->remove_future_times(latest);
    std::swap(container, other);
  }
  container.memory().raise_to(other.memory(), PodIds{*view_}, rules);
  sizing::merge(container.evidence(), other.evidence());
  estimator_of(container).catch_up(container.memory(), rules);
  return saved.last_sample;
}

std::optional<kube::SavedHistory> VpaHistory::save(const Name& name, Time now) const {
  const auto* const container = containers_.find(name);
  if (!container) return std::nullopt;
  auto saved = container->save(now);
  saved.target = view_->vpa->spec.target;
  saved.half_life = rules_.history.half_life;
  saved.oom_streak = raises_.save(name);
  if (const auto state = container->estimator ? container->estimator->save() : ""; !state.empty())
    set_estimator_state(saved, Name{name_of(estimator_)}, state);
  return saved;
}

WorkloadHistory VpaHistory::usage() const {
  WorkloadHistory copy;
  for (const ContainerHistory& history : containers_) copy[history.name()] = history;
  return copy;
}

}  // namespace plumb::sizing
