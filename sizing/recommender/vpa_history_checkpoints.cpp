// How a VPA's history is kept in step with its checkpoints.

#include <algorithm>
#include <cmath>

#include "sizing/estimators/finish.hpp"
#include "sizing/history/future_times.hpp"
#include "sizing/recommender/vpa_history.hpp"
#include "sizing/status/status.hpp"

namespace plumb::sizing {
namespace {

bool is_rejected(const kube::Checkpoint& checkpoint) {
  return !checkpoint.defect.empty() || checkpoint.has_damaged_annotation;
}

/// Weights have grown by the old half-life since their reference time. Restated as of the last
/// sample, they mean the same under any half-life.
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

/// The status's entry for the container, if it has the higher target.
const kube::ContainerRecommendation* higher_in_status(const kube::ContainerRecommendation& entry,
                                                      Resource resource, const kube::Vpa& vpa) {
  const auto* const stated = kube::find(vpa.recommendation(), entry.container);
  const bool is_higher = stated && entry.target[resource] &&
                         stated->uncapped_target[resource] > entry.uncapped_target[resource];
  return is_higher ? stated : nullptr;
}

/// Under today's policy.
void keep_stated(kube::ContainerRecommendation& entry, const kube::ContainerRecommendation& stated,
                 const Finisher& finisher, const Trail& trail, std::string_view until) {
  finisher.keep(entry, stated);
  if (!trail) return;
  trail.add("kept", fmt::format("the status has a higher target, which is kept until {}", until),
            kube::amount_in(entry.target, finisher.resource));
}

}  // namespace

void VpaHistory::follow_checkpoints(const VpaView* previous, News& news) {
  for (const auto list : {&VpaView::earlier_checkpoints, &VpaView::checkpoints}) {
    for (const auto& checkpoint : *view_.*list) {
      // The cache may still show a checkpoint that has been deleted since.
      if (previous && std::ranges::count(previous->*list, checkpoint) > 0) continue;
      if (absorb(checkpoint, true) && is_rejected(*checkpoint)) news.rejected.push_back(checkpoint);
    }
  }
  // No write will find out that one which is never written to has been deleted.
  for (auto& storage : storage_) {
    const auto is_stored = [&](const auto& one) {
      return one->meta.key == storage.stored->meta.key;
    };
    if (!storage.is_unreadable() || std::ranges::any_of(view_->checkpoints, is_stored)) continue;
    storage.stored = nullptr;
    storage.urgency = std::max(storage.urgency, SaveUrgency::routine);
  }
}

bool VpaHistory::absorb(const kube::CheckpointPtr& checkpoint, bool is_from_cache) {
  const auto& [name, saved] = std::tie(checkpoint->container, checkpoint->history);
  const auto& target = view_->vpa->spec.target;
  if (checkpoint->vpa != view_->key().name) {
    if (saved.sample_count <= containers_[name].sample_count()) return false;
    load(*checkpoint, true);
    mark(name, SaveUrgency::routine);
    return false;
  }

  auto& storage = storage_of(name);
  const auto known = storage.stored;
  const bool same_object = known && known->meta.uid == checkpoint->meta.uid;
  // The server itself goes back to an older generation when etcd is restored.
  if (same_object && is_from_cache && checkpoint->meta.generation < known->meta.generation)
    return false;
  storage.stored = checkpoint;
  if (same_object && checkpoint->meta.version == known->meta.version) return false;

  const bool is_newer = !same_object || checkpoint->meta.generation > known->meta.generation;
  const bool is_ours =
      std::ranges::count(storage.unconfirmed, Stamp{saved.saved_at, saved.sample_count}) > 0;
  if (is_newer) storage.unconfirmed.clear();
  if (!checkpoint->is_about(target)) {
    mark(name, SaveUrgency::routine);
  } else if (checkpoint->defect.empty()) {
    const bool is_longer =
        !known || !known->is_about(target) || saved.sample_count >= known->history.sample_count;
    // A cache from before a restore can have as high a generation, and yet less history.
    const bool is_longer_since_restore =
        same_object && saved.sample_count >
                           std::max(known->history.sample_count, containers_[name].sample_count());
    load(*checkpoint, (is_newer || is_longer_since_restore) && !is_ours && is_longer);
  }
  return is_newer;
}

/// Two histories that began alike cannot be added up. One is kept, and the other's open peaks are
/// laid over it.
void VpaHistory::load(const kube::Checkpoint& checkpoint, bool replaces_ours) {
  const auto& name = checkpoint.container;
  const auto rules = rules_for(name);
  auto saved = checkpoint.history;
  convert_half_lives(saved, rules);
  // This replica's clock may be the one that is wrong, so the writer's must agree.
  sizing::remove_future_times(saved, rules,
                              std::max(last_observed_, saved.saved_at.value_or(Time{})));
  auto& storage = storage_of(name);
  storage.saved_until = std::max(storage.saved_until, saved.last_sample);

  auto& history = containers_[name];
  ContainerHistory other{name, saved};
  if (replaces_ours) {
    other.set_containers_in_pod(history.containers_in_pod());
    std::swap(history, other);
    storage.memory_target = memory_target_of(history);
  }
  history.memory().raise_to(other.memory(), PodIds{*view_}, rules);
  if (auto& adaptive = history_of(name).adaptive())
    adaptive->catch_up(history.memory(), rules.memory_window);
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

  const auto& vpa = *view_->vpa;
  const auto* const stated = higher_in_status(entry, Resource::memory, vpa);
  if (!stated) return;
  if (std::exchange(storage.freshness, Freshness::being_checked) == Freshness::unknown) {
    mark(entry.container, SaveUrgency::raised_target);
  }
  keep_stated(
      entry, *stated, {Resource::memory, {}, false, vpa.spec.policy_for(entry.container), rules_},
      {derivation, entry.container, Resource::memory}, "the checkpoint is known to be the latest");
}

/// A few fresh samples must not undercut what was made from the history that cannot be read.
void VpaHistory::keep_higher_if_unreadable(kube::ContainerRecommendation& entry,
                                           Derivation* derivation) {
  if (!storage_of(entry.container).is_unreadable()) return;
  const auto& vpa = *view_->vpa;
  for (const auto resource : all_resources) {
    if (const auto* const stated = higher_in_status(entry, resource, vpa)) {
      keep_stated(entry, *stated,
                  {resource, {}, false, vpa.spec.policy_for(entry.container), rules_},
                  {derivation, entry.container, resource}, "the checkpoint can be read");
    }
  }
}

std::optional<kube::Condition> VpaHistory::condition() const {
  const auto unreadable = std::ranges::find_if(storage_, &Storage::is_unreadable);
  if (unreadable == storage_.end()) return std::nullopt;
  const auto& checkpoint = *unreadable->stored;
  return sizing::condition(
      "CheckpointUnreadable", true, "CheckpointRejected",
      fmt::format(
          "the checkpoint {} cannot be read, because {}. The history of container {} is not "
          "saved, and its targets are not lowered; run the release that wrote the "
          "checkpoint, or delete the checkpoint to start again",
          checkpoint.meta.key.name, checkpoint.defect, checkpoint.container));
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
    if (storage.is_unreadable()) continue;
    const auto& target = view_->vpa->spec.target;
    const bool needs_copy = storage.stored && !storage.stored->is_about(target);
    const auto* const history = containers_.find(storage.container);
    if (!history) {
      if (storage.stored)
        writes.push_back({storage.container, std::nullopt, storage.stored, needs_copy});
      continue;
    }
    auto saved = history->save(now);
    saved.target = target;
    saved.half_life = rules_.history.half_life;
    saved.oom_streak = raises_.save(storage.container);
    if (storage.unconfirmed.size() == most_unconfirmed) {
      storage.unconfirmed.erase(storage.unconfirmed.begin());
    }
    storage.unconfirmed.push_back({saved.saved_at, saved.sample_count});
    writes.push_back({storage.container, std::move(saved), storage.stored, needs_copy});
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
  return checkpoint && absorb(checkpoint, false) && is_rejected(*checkpoint) ? checkpoint : nullptr;
}

}  // namespace plumb::sizing
