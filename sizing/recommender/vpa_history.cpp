#include "sizing/recommender/vpa_history.hpp"

#include <algorithm>
#include <map>

#include "kube/api/pod_patch.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/recommender/recommend.hpp"
#include "sizing/settings/estimator_choice.hpp"

namespace plumb::sizing {
namespace {

/// The highest peak that gives a memory target of at most `request`.
Amount highest_peak_within(Amount request, const RecommenderRules& rules) {
  // A target is the end of a bucket plus the margin, rounded down.
  const auto bucket = bucket_of(Resource::memory, times(request, 1.000001 / (1 + rules.margin)));
  return times(bucket_start(Resource::memory, bucket), 0.999);
}

/// What a pod's minimum is shared among.
std::int32_t count_sized(const kube::Pod& pod, const kube::VpaSpec& spec) {
  return static_cast<std::int32_t>(std::ranges::count_if(pod.containers, [&](const auto& one) {
    return spec.sizes(one) && !spec.policy_for(one.name).off;
  }));
}

/// Two readers may both have taken the samples at the seam, which is no reason to lose the rest.
bool is_mostly_after(const ContainerHistory& history, Time time) {
  if (!history.first_sample() || !history.last_sample()) return false;
  return 10 * (time - *history.first_sample()) < *history.last_sample() - time;
}

}  // namespace

VpaHistory::Storage& VpaHistory::storage_of(const Name& container) {
  const auto found = std::ranges::find(storage_, container, &Storage::container);
  return found != storage_.end() ? *found : storage_.emplace_back(Storage{container});
}

ContainerHistory& VpaHistory::history_of(const Name& container) {
  auto& history = containers_[container];
  if (static_cast<bool>(history.adaptive()) != (estimator_ == Estimator::adaptive)) {
    history.use(estimator_, rules_for(container));
  }
  return history;
}

void VpaHistory::mark(const Name& container, SaveUrgency urgency) {
  auto& storage = storage_of(container);
  storage.urgency = std::max(storage.urgency, urgency);
}

HistoryRules VpaHistory::rules_for(const Name& container) const {
  return rules_.history_for(view_->vpa->spec, container);
}

Amount VpaHistory::memory_target_of(const ContainerHistory& history) const {
  return history.memory()
      .histogram(rules_for(history.name()))
      .percentile(rules_.target_percentile.memory);
}

VpaHistory::News VpaHistory::observe(VpaViewPtr view, std::span<const Oom> ooms, Time now) {
  const auto previous = std::exchange(view_, std::move(view));
  if (!previous) {
    first_observed_ = now;
    raises_.resume(*view_);
  }
  last_observed_ = now;
  if (previous && previous->settings->recommender != view_->settings->recommender) raises_ = {};
  raises_.observe(*view_, now);
  estimator_ = view_->settings->recommender.estimator;
  News news;
  follow_checkpoints(previous.get(), news);
  for (const auto& oom : ooms) count(oom, now, news);
  follow_pods(now, news);
  return news;
}

/// A kill that may not raise the memory, or that met an unknown size, keeps the size that there is.
void VpaHistory::count(const Oom& oom, Time now, News& news) {
  auto& history = history_of(oom.container);
  const auto rules = rules_for(oom.container);
  const auto bump = history.memory().bump_for(oom, rules);
  if (!bump) return;
  const bool raises = oom.size.is_exact && raises_.admit(oom.container, *bump, *view_, now);
  const auto peak = raises ? *bump : highest_peak_within(oom.size.request, rules_);
  history.memory().add(oom, peak, rules);
  if (history.adaptive()) history.adaptive()->add_oom(peak, oom.at);
  mark(oom.container, SaveUrgency::oom);
  news.bumps.push_back({oom, raises ? *bump : oom.size.request});
}

void VpaHistory::follow_pods(Time now, News& news) {
  // With no pods to say which containers there are, those in the status are taken to remain.
  if (!view_->has_started_pods()) {
    for (const auto& entry : view_->vpa->recommendation()) containers_[entry.container];
  }
  // During a rollout the newest pod that has a container speaks for it.
  std::map<Name, std::pair<Time, std::int32_t>> newest;
  view_->for_each_pod([&](const kube::Pod& pod) {
    if (pod.containers.size() > kube::most_containers) return;
    const std::pair own{pod.meta.created, count_sized(pod, view_->vpa->spec)};
    for (const auto& container : pod.containers) {
      if (!view_->vpa->spec.sizes(container)) continue;
      auto& latest = newest[container.name];
      latest = std::max(latest, own);
      containers_[container.name].set_containers_in_pod(latest.second);
      // A kill from before this replica led is still news, unless its window is long over.
      if (container.oom_kill &&
          now - container.oom_kill->finished < rules_for(container.name).memory_window) {
        count(oom_of(pod, container), now, news);
      }
    }
  });
  const PodIds is_present{*view_};
  for (auto& history : containers_) {
    // A pod that the cache lacks may be too new for it, or be shown again by a staler one after a
    // failover. If its window had been closed meanwhile, its peak and its kills would count twice.
    const auto keep = [&](const kube::PeakWindow& window) {
      return is_present(window.pod) ||
             now - std::max(window.last_sample, window.last_oom) < longest_cache_lag;
    };
    if (history.memory().retain(keep, rules_for(history.name()))) {
      mark(history.name(), SaveUrgency::routine);
    }
  }
}

bool VpaHistory::add(const Sample& sample) {
  if (!history_of(sample.container).add(sample, rules_for(sample.container))) return false;
  raises_.note_sample(sample, *view_);
  mark(sample.container, SaveUrgency::routine);
  return true;
}

bool VpaHistory::remove_future_times(Time now) {
  bool has_removed = false;
  for (auto& history : containers_) {
    if (!history.remove_future_times(rules_for(history.name()), now)) continue;
    mark(history.name(), SaveUrgency::routine);
    has_removed = true;
  }
  return has_removed;
}

void VpaHistory::inherit(const WorkloadHistory& earlier) {
  for (const auto& history : earlier) {
    const auto& name = history.name();
    const auto saved_until = storage_of(name).saved_until;
    if (saved_until && !is_mostly_after(history, *saved_until)) continue;
    auto& ours = containers_[name];
    // An adaptive estimator that has barely begun does better to start again from the sum.
    if (!is_warm(ours, rules_)) ours.adaptive() = {};
    ours.merge(history, rules_for(name));
    mark(name, SaveUrgency::routine);
  }
}

void VpaHistory::expire() {
  // Age is measured against the workload's own newest sample, so that neither an outage of the
  // metrics nor a month between two runs of a CronJob withdraws a recommendation.
  const auto newest = containers_.last_sample();
  if (!newest || !view_->has_started_pods()) return;
  std::vector<Name> expired;
  for (const auto& history : containers_) {
    const auto& name = history.name();
    const auto rules = rules_for(name);
    const auto last = history.last_sample();
    const bool is_recent = last && (*newest - *last) / rules.memory_window < rules.windows_kept;
    if (!is_recent && !view_->has_container(name)) expired.push_back(name);
  }
  for (const auto& name : expired) {
    containers_.erase(name);
    mark(name, SaveUrgency::routine);
  }
}

kube::Recommendation VpaHistory::recommend(Derivation* derivation) {
  for (auto& history : containers_) {
    // A successor that had not heard of a move would take it back, and resize the pods again.
    if (history_of(history.name()).adaptive() &&
        settle_adaptive(history, containers_, *view_, rules_)) {
      mark(history.name(), SaveUrgency::raised_target);
    }
    auto& storage = storage_of(history.name());
    if (storage.urgency == SaveUrgency::none) continue;
    const auto target = memory_target_of(history);
    if (target > std::exchange(storage.memory_target, target)) {
      mark(history.name(), SaveUrgency::raised_target);
    }
  }
  auto recommendation = sizing::recommend(containers_, *view_, rules_, derivation);
  for (auto& entry : recommendation) {
    keep_unconfirmed_memory(entry, derivation);
    keep_higher_if_unreadable(entry, derivation);
  }
  return recommendation;
}

}  // namespace plumb::sizing
