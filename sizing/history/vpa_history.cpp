#include "sizing/history/vpa_history.hpp"

#include <algorithm>

#include "sizing/adaptive/choice.hpp"
#include "sizing/history/amounts.hpp"
#include "sizing/history/recommend.hpp"

namespace plumb::sizing {
namespace {

constexpr Duration longest_cache_lag = 15min;

/// The highest peak that gives a memory target of at most `request`.
Amount highest_peak_within(Amount request, const RecommenderRules& rules) {
  // A target is the end of a bucket plus the margin, rounded down.
  const auto bucket = bucket_of(Resource::memory, times(request, 1.000001 / (1 + rules.margin)));
  return times(bucket_start(Resource::memory, bucket), 0.999);
}

class PodIds {
 public:
  explicit PodIds(const VpaView& view) {
    view.for_each_pod([&](const kube::Pod& pod) { ids_.push_back(id_of(pod)); });
    std::ranges::sort(ids_);
  }

  bool operator()(PodId pod) const { return std::ranges::binary_search(ids_, pod); }

 private:
  std::vector<PodId> ids_;
};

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
  raises_.observe(*view_, now);
  estimator_ = estimator_for(*view_->vpa, rules_);
  News news;
  for (const auto& checkpoint : view_->checkpoints) {
    // The cache may still show a checkpoint that has been deleted since.
    if (previous && std::ranges::count(previous->checkpoints, checkpoint) > 0) continue;
    if (absorb(checkpoint) && !checkpoint->defect.empty()) news.rejected.push_back(checkpoint);
  }
  for (const auto& oom : ooms) count(oom, now, news);
  follow_pods(now, news);
  return news;
}

bool VpaHistory::absorb(const kube::CheckpointPtr& checkpoint) {
  const auto& name = checkpoint->container;
  auto& storage = storage_of(name);
  const auto known = storage.stored;
  const bool same_object = known && known->meta.uid == checkpoint->meta.uid;
  if (same_object && checkpoint->meta.generation < known->meta.generation) return false;
  storage.stored = checkpoint;
  if (same_object && checkpoint->meta.version == known->meta.version) return false;

  const bool is_newer = !same_object || checkpoint->meta.generation > known->meta.generation;
  const auto& saved = checkpoint->history;
  const bool is_ours =
      std::ranges::count(storage.unconfirmed, Stamp{saved.saved_at, saved.sample_count}) > 0;
  if (is_newer) storage.unconfirmed.clear();
  if (!checkpoint->defect.empty()) return is_newer;

  // Two histories that began alike cannot be added up. The longer line of checkpoints is kept, and
  // the other's open peaks are laid over it.
  auto& history = containers_[name];
  ContainerHistory other{name, saved};
  const bool adopt =
      is_newer && !is_ours && (!known || saved.sample_count >= known->history.sample_count);
  if (adopt) {
    std::swap(history, other);
    storage.memory_target = memory_target_of(history);
  }
  history.memory().raise_to(other.memory(), PodIds{*view_}, rules_for(name));
  if (auto& adaptive = history_of(name).adaptive()) {
    adaptive->catch_up(history.memory(), rules_for(name).memory_window);
  }
  return is_newer;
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
  view_->for_each_pod([&](const kube::Pod& pod) {
    for (const auto& container : pod.containers) {
      if (!view_->vpa->spec.sizes(container)) continue;
      containers_[container.name];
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

void VpaHistory::inherit(const WorkloadHistory& earlier) {
  for (const auto& history : earlier) {
    const auto& name = history.name();
    const auto& stored = storage_of(name).stored;
    const auto saved_until = stored ? stored->history.last_sample : std::nullopt;
    if (saved_until && saved_until >= history.first_sample()) continue;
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
        settle_adaptive(history, containers_, *view_->vpa, rules_)) {
      mark(history.name(), SaveUrgency::raised_target);
    }
    auto& storage = storage_of(history.name());
    if (storage.urgency == SaveUrgency::none) continue;
    const auto target = memory_target_of(history);
    if (target > std::exchange(storage.memory_target, target)) {
      mark(history.name(), SaveUrgency::raised_target);
    }
  }
  auto recommendation = sizing::recommend(containers_, *view_->vpa, rules_, derivation);
  for (auto& entry : recommendation) keep_unconfirmed_memory(entry, derivation);
  return recommendation;
}

/// An earlier leader saved every peak that raised the target. If the status has a higher one than
/// its checkpoint gives, the cache may be behind. A save finds out, since it would conflict.
void VpaHistory::keep_unconfirmed_memory(kube::ContainerRecommendation& entry,
                                         Derivation* derivation) {
  auto& storage = storage_of(entry.container);
  const bool was_saved_by_plumb = storage.stored && storage.stored->history.open_windows;
  if (!was_saved_by_plumb || storage.freshness == Freshness::confirmed) return;
  // Saves may be forbidden, which must not hold the target up for ever.
  if (containers_.last_sample() > first_observed_ + longest_cache_lag) return;

  const auto& stated = view_->vpa->recommendation();
  const auto old =
      std::ranges::find(stated, entry.container, &kube::ContainerRecommendation::container);
  if (old == stated.end() || !entry.target.memory ||
      old->uncapped_target.memory <= entry.uncapped_target.memory)
    return;
  if (std::exchange(storage.freshness, Freshness::being_checked) == Freshness::unknown) {
    mark(entry.container, SaveUrgency::raised_target);
  }
  entry.target.memory = old->target.memory;
  entry.lower_bound.memory = old->lower_bound.memory;
  entry.upper_bound.memory = old->upper_bound.memory;
  entry.uncapped_target.memory = old->uncapped_target.memory;
  if (const Trail trail{derivation, entry.container, Resource::memory}) {
    trail.add("kept",
              "the status has a higher target, which is kept until the checkpoint is known to be "
              "the latest",
              kube::amount_in(entry.target, Resource::memory));
  }
}

SaveUrgency VpaHistory::urgency() const {
  auto most = SaveUrgency::none;
  for (const auto& storage : storage_) most = std::max(most, storage.urgency);
  return most;
}

std::vector<CheckpointWrite> VpaHistory::take_writes(Time now) {
  constexpr std::size_t most_unconfirmed = 64;
  std::vector<CheckpointWrite> writes;
  for (auto& storage : storage_) {
    if (std::exchange(storage.urgency, SaveUrgency::none) == SaveUrgency::none) continue;
    const auto* const history = containers_.find(storage.container);
    if (!history) {
      if (storage.stored) writes.push_back({storage.container, std::nullopt, storage.stored});
      continue;
    }
    auto saved = history->save(now);
    saved.oom_streak = raises_.save(storage.container);
    if (storage.unconfirmed.size() == most_unconfirmed) {
      storage.unconfirmed.erase(storage.unconfirmed.begin());
    }
    storage.unconfirmed.push_back({saved.saved_at, saved.sample_count});
    writes.push_back({storage.container, std::move(saved), storage.stored});
  }
  std::erase_if(storage_, [&](const Storage& storage) {
    return !storage.stored && !containers_.find(storage.container);
  });
  return writes;
}

void VpaHistory::save_failed(const Name& container, SaveUrgency urgency) {
  mark(container, urgency);
}

kube::CheckpointPtr VpaHistory::note_stored(const Name& container,
                                            const kube::CheckpointPtr& checkpoint) {
  storage_of(container).freshness = Freshness::confirmed;
  if (!checkpoint) storage_of(container).stored = nullptr;
  return checkpoint && absorb(checkpoint) && !checkpoint->defect.empty() ? checkpoint : nullptr;
}

}  // namespace plumb::sizing
