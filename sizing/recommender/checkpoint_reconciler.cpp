#include "sizing/recommender/checkpoint_reconciler.hpp"

#include <algorithm>

#include "sizing/status/status.hpp"

namespace plumb::sizing {
namespace {

bool is_rejected(const kube::Checkpoint& checkpoint) {
  return !checkpoint.defect.empty() || !checkpoint.damaged_annotation.empty();
}

/// Of two histories with as many samples, the one that ends later is worth more.
struct Extent {
  std::int64_t samples = 0;
  std::optional<Time> last_sample;

  auto operator<=>(const Extent&) const = default;
};

Extent extent_of(const kube::SavedHistory& saved) {
  return {saved.sample_count, saved.last_sample};
}

/// The status's entry for the container, if it has the higher target.
const kube::ContainerRecommendation* higher_in_status(const kube::ContainerRecommendation& entry,
                                                      Resource resource, const kube::Vpa& vpa) {
  const auto* const stated = kube::find(vpa.recommendation(), entry.container);
  const bool is_higher = stated && entry.target[resource] &&
                         stated->uncapped_target[resource] > entry.uncapped_target[resource];
  return is_higher ? stated : nullptr;
}

/// For history from Prometheus: the stored history stays as it is, in case it is needed again.
kube::SavedHistory with_stored_history(kube::SavedHistory fresh, const kube::Checkpoint* stored) {
  auto saved = stored && stored->is_about(fresh.target)
                   ? stored->history
                   : kube::SavedHistory{.saved_at = fresh.saved_at};
  // The target is written with the open windows.
  if (!saved.open_windows)
    saved.open_windows = {.ooms_counted_until = saved.saved_at.value_or(Time{})};
  saved.target = fresh.target;
  saved.evidence = std::move(fresh.evidence);
  saved.sizes = nullptr;
  saved.demand.clear();
  saved.usage_by_size = {};
  return saved;
}

/// For history from Prometheus, where a routine save adds little.
bool is_worth_saving(bool is_pressing, bool has_state, const kube::Checkpoint* stored, Time now) {
  if (!has_state) return stored && stored->history.sizes;
  return is_pressing || !stored || !stored->history.evidence ||
         now - stored->history.evidence->last > 30min;
}

}  // namespace

CheckpointReconciler::Storage& CheckpointReconciler::storage_of(const Name& container) {
  const auto found = std::ranges::find(storage_, container, &Storage::container);
  return found != storage_.end() ? *found : storage_.emplace_back(Storage{container});
}

void CheckpointReconciler::mark_unsaved(const Name& container, SaveUrgency urgency) {
  auto& storage = storage_of(container);
  storage.urgency = std::max(storage.urgency, urgency);
}

void CheckpointReconciler::note_failed_write(const Name& container) {
  mark_unsaved(container, SaveUrgency::routine);
  storage_of(container).has_failed_write = true;
}

bool CheckpointReconciler::is_unsaved(const Name& container) const {
  const auto found = std::ranges::find(storage_, container, &Storage::container);
  return found != storage_.end() && found->urgency != SaveUrgency::none;
}

bool CheckpointReconciler::is_writable(const Name& container) const {
  const auto found = std::ranges::find(storage_, container, &Storage::container);
  return found == storage_.end() || !found->is_unreadable();
}

/// Two readers may both have taken the samples at the boundary, so a small overlap is allowed.
bool CheckpointReconciler::covers(const ContainerHistory& usage) const {
  const auto found = std::ranges::find(storage_, usage.name(), &Storage::container);
  if (found == storage_.end() || found->saved_until == Time{}) return false;
  if (!usage.first_sample() || !usage.last_sample()) return true;
  return 10 * (found->saved_until - *usage.first_sample()) >=
         *usage.last_sample() - found->saved_until;
}

std::vector<kube::CheckpointPtr> CheckpointReconciler::observe(VpaHistory& history,
                                                               const VpaView* previous, Time now) {
  if (!previous) first_observed_ = now;
  const auto& view = history.view();
  std::vector<kube::CheckpointPtr> rejected;
  for (const auto list : {&VpaView::earlier_checkpoints, &VpaView::checkpoints}) {
    for (const auto& checkpoint : view.*list) {
      // The cache may still have a checkpoint that has been deleted since.
      if (previous && std::ranges::count(previous->*list, checkpoint) > 0) continue;
      if (reconcile(history, checkpoint, true) && is_rejected(*checkpoint))
        rejected.push_back(checkpoint);
    }
  }
  // An unreadable checkpoint is never written, so only the cache can reveal its deletion.
  for (auto& storage : storage_) {
    const auto is_stored = [&](const auto& one) {
      return one->meta.key == storage.stored->meta.key;
    };
    if (!storage.is_unreadable() || std::ranges::any_of(view.checkpoints, is_stored)) continue;
    storage.stored = nullptr;
    storage.urgency = std::max(storage.urgency, SaveUrgency::routine);
  }
  return rejected;
}

bool CheckpointReconciler::reconcile(VpaHistory& history, const kube::CheckpointPtr& checkpoint,
                                     bool is_from_cache) {
  const auto& [name, saved] = std::tie(checkpoint->container, checkpoint->history);
  const auto& target = history.view().vpa->spec.target;
  const auto* const ours = history.containers().find(name);
  const auto our_extent = ours ? Extent{ours->sample_count(), ours->last_sample()} : Extent{};
  const auto load = [&](bool replaces_ours) {
    auto& until = storage_of(checkpoint->container).saved_until;
    until = std::max(until, history.load(*checkpoint, replaces_ours).value_or(until));
  };
  if (checkpoint->vpa != history.view().key().name) {
    if (saved.sample_count <= our_extent.samples) return false;
    load(true);
    mark_unsaved(name, SaveUrgency::routine);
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
      std::ranges::count(storage.unconfirmed, WriteId{saved.saved_at, saved.sample_count}) > 0;
  if (is_newer) storage.unconfirmed.clear();
  if (!checkpoint->is_about(target)) {
    mark_unsaved(name, SaveUrgency::routine);
  } else if (checkpoint->defect.empty()) {
    const bool is_longer =
        !known || !known->is_about(target) || saved.sample_count >= known->history.sample_count;
    // After an etcd restore, a checkpoint can have more history without a higher generation.
    const bool is_longer_since_restore =
        same_object && extent_of(saved) > std::max(extent_of(known->history), our_extent);
    load((is_newer || is_longer_since_restore) && !is_ours && is_longer);
  }
  return is_newer;
}

void CheckpointReconciler::keep_higher_status(const VpaHistory& history,
                                              kube::ContainerRecommendation& entry,
                                              Derivation* derivation) {
  const auto& vpa = *history.view().vpa;
  const auto keep = [&](Resource resource, std::string_view until) {
    const auto* const stated = higher_in_status(entry, resource, vpa);
    if (!stated) return false;
    PostProcessor{resource, {}, {1}, vpa.spec.policy_for(entry.container), history.rules()}.keep(
        entry, *stated);
    if (const StepRecorder recorder{derivation, entry.container, resource}) {
      recorder.add("kept",
                   fmt::format("the status has a higher target, which is kept until {}", until),
                   kube::amount_in(entry.target, resource));
    }
    return true;
  };
  if (!history.rules().saves_history) return;
  auto& storage = storage_of(entry.container);
  // A few new samples must not lower a target that came from the unreadable history.
  if (storage.is_unreadable()) {
    for (const auto resource : all_resources) keep(resource, "the checkpoint can be read");
  }
  // An earlier leader saved every peak that raised the target. So if the status is higher than the
  // checkpoint gives, the cache may be stale. A save finds out, because it would conflict.
  const bool was_saved_by_plumb = storage.stored && storage.stored->history.open_windows;
  if (!was_saved_by_plumb || storage.freshness == Freshness::confirmed) return;
  // RBAC may forbid the save, and that must not keep the target high for ever.
  if (history.containers().last_sample() > first_observed_ + longest_cache_lag) return;
  if (keep(Resource::memory, "the checkpoint is known to be the latest") &&
      std::exchange(storage.freshness, Freshness::being_checked) == Freshness::unknown) {
    mark_unsaved(entry.container, SaveUrgency::prompt);
  }
}

std::optional<kube::Condition> CheckpointReconciler::condition() const {
  const auto unreadable = std::ranges::find_if(storage_, &Storage::is_unreadable);
  if (unreadable == storage_.end()) return std::nullopt;
  const auto& checkpoint = *unreadable->stored;
  return sizing::condition(
      "CheckpointUnreadable", true, "CheckpointRejected",
      fmt::format(
          "the checkpoint {} cannot be read, because {}. Plumb does not save the history of "
          "container {} or lower its targets. Run the release that wrote the "
          "checkpoint, or delete the checkpoint to start again",
          checkpoint.meta.key.name, checkpoint.defect, checkpoint.container));
}

std::optional<kube::Condition> CheckpointReconciler::write_condition() const {
  const auto failing =
      std::ranges::find_if(storage_, [](const Storage& one) { return !one.error.empty(); });
  if (failing == storage_.end()) return std::nullopt;
  return sizing::condition(
      "CheckpointNotSaved", true, "RequestFailed",
      fmt::format("the history of container {} cannot be saved, so a restart would lose it ({})",
                  failing->container, failing->error));
}

SaveUrgency CheckpointReconciler::urgency() const {
  auto most = SaveUrgency::none;
  for (const auto& storage : storage_) most = std::max(most, storage.urgency);
  return most;
}

std::vector<CheckpointWrite> CheckpointReconciler::take_writes(const VpaHistory& history,
                                                               bool has_state, Time now) {
  constexpr std::size_t most_unconfirmed = 64;
  std::vector<CheckpointWrite> writes;
  for (auto& storage : storage_) {
    const auto urgency = std::exchange(storage.urgency, SaveUrgency::none);
    if (urgency == SaveUrgency::none || storage.is_unreadable()) continue;
    const bool saves_history = history.rules().saves_history;
    const bool is_pressing =
        std::exchange(storage.has_failed_write, false) || urgency > SaveUrgency::routine;
    if (!saves_history && !is_worth_saving(is_pressing, has_state, storage.stored.get(), now))
      continue;
    const auto& target = history.view().vpa->spec.target;
    const bool needs_copy = storage.stored && !storage.stored->is_about(target);
    auto saved = history.save(storage.container, now);
    if (!saved) {
      if (storage.stored)
        writes.push_back({storage.container, std::nullopt, storage.stored, needs_copy});
      continue;
    }
    if (!saves_history) saved = with_stored_history(std::move(*saved), storage.stored.get());
    if (storage.unconfirmed.size() == most_unconfirmed) {
      storage.unconfirmed.erase(storage.unconfirmed.begin());
    }
    storage.unconfirmed.push_back({saved->saved_at, saved->sample_count});
    writes.push_back({storage.container, std::move(saved), storage.stored, needs_copy});
  }
  std::erase_if(storage_, [&](const Storage& storage) {
    return !storage.stored && !history.containers().find(storage.container);
  });
  return writes;
}

kube::CheckpointPtr CheckpointReconciler::note_stored(VpaHistory& history, const Name& container,
                                                      const kube::CheckpointPtr& checkpoint) {
  storage_of(container).freshness = Freshness::confirmed;
  if (!checkpoint) storage_of(container).stored = nullptr;
  return checkpoint && reconcile(history, checkpoint, false) && is_rejected(*checkpoint)
             ? checkpoint
             : nullptr;
}

}  // namespace plumb::sizing
