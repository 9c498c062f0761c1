#include "sizing/recommender/kept_sizes.hpp"

#include "sizing/decrease/learning.hpp"
#include "sizing/decrease/trial_pods.hpp"
#include "sizing/history/evidence.hpp"

namespace plumb::sizing {
namespace {

bool sizes_pods(const VpaView& view) {
  return view.vpa->spec.mode() != kube::UpdateMode::off && view.outranked_by.empty();
}

/// A view without a record of its own has that of another VPA with the same target.
bool has_own_record(const VpaView& view) {
  return view.sizes && std::ranges::any_of(view.checkpoints, [&](const kube::CheckpointPtr& one) {
           return one->history.sizes == view.sizes && one->vpa == view.key().name;
         });
}

bool has_memory_limit(const Name& name, const VpaView& view) {
  const auto* const container = view.newest_pod() ? view.newest_pod()->find(name) : nullptr;
  return container && container->spec.limits.memory;
}

}  // namespace

void KeptSizes::observe(const VpaView& view, std::span<const Oom> ooms, Time now) {
  if (!view.keeps_sizes) return;
  // An unreadable spec shows neither the mode nor the pods.
  if (!view.vpa->defect.empty()) {
    if (!keeper_ && has_own_record(view)) keeper_ = std::make_unique<SizeKeeper>(view, now);
    if (keeper_) keeper_->stop_counting();
    return;
  }
  if (sizes_pods(view)) is_retired_ = false;
  if (!keeper_ && !is_retired_ && (sizes_pods(view) || has_own_record(view)))
    keeper_ = std::make_unique<SizeKeeper>(view, now);
  if (!keeper_) return;
  keeper_->observe(view, ooms, now);
  if (sizes_pods(view) || keeper_->stand_by(now)) return;
  keeper_.reset();
  is_retired_ = has_dropped_record_ = true;
}

void KeptSizes::revisit(const VpaView& view, Time now) {
  if (keeper_ && sizes_pods(view) && view.vpa->defect.empty()) {
    keeper_->revisit(view, now);
  } else {
    observe(view, {}, now);
  }
}

void KeptSizes::add_samples(const VpaHistory& history, std::span<const Sample> samples, Time now) {
  if (!keeper_) return;
  const auto& view = history.view();
  std::vector<std::pair<Name, Amount>> peaks;
  peaks.reserve(history.containers().size());
  for (const auto& container : history.containers()) {
    const auto& name = container.name();
    const auto peak =
        peaks.emplace_back(name, highest_peak(container.evidence().peaks, now)).second;
    const auto* const stored = view.checkpoint_of(name);
    const auto* const evidence =
        stored && stored->history.evidence ? &*stored->history.evidence : nullptr;
    if (evidence && !is_about_within(peak, highest_peak(evidence->peaks, now)) &&
        !shortfall_of(container.evidence(), view, now) && has_memory_limit(name, view)) {
      higher_peaks_.push_back(name);
    }
  }
  keeper_->add_samples(view, samples, std::move(peaks), now);
}

std::vector<kube::Condition> KeptSizes::decide(const VpaHistory& history,
                                               const kube::Recommendation& recommendation,
                                               std::span<const Name> unlearned,
                                               std::optional<Time> trials_paused_until, Time now) {
  if (!keeper_) return {};
  const auto& view = history.view();
  const kube::Recommendation none;
  return keeper_->decide({view, sizes_pods(view) ? recommendation : none, unlearned,
                          trials_paused_until, save_error_, now});
}

/// The record stays where it is, so that it is never deleted before it has been stored again.
void KeptSizes::choose_holder(const VpaHistory& history, const CheckpointReconciler& checkpoints) {
  const auto can_hold = [&](const Name& container) {
    return history.containers().find(container) && checkpoints.is_writable(container);
  };
  if (can_hold(holder_)) return;
  holder_ = {};
  for (const auto& container : history.containers()) {
    const auto* const stored = history.view().checkpoint_of(container.name());
    const bool holds_it =
        stored && stored->history.sizes && stored->history.sizes == history.view().sizes;
    if (can_hold(container.name()) && (holder_.empty() || holds_it)) holder_ = container.name();
  }
  save_error_ =
      holder_.empty() && !history.containers().empty() ? Name{"it cannot be read"} : Name{};
}

std::vector<SizeNews> KeptSizes::flush(const VpaHistory& history,
                                       CheckpointReconciler& checkpoints) {
  for (const auto& name : std::exchange(higher_peaks_, {}))
    checkpoints.mark_unsaved(name, SaveUrgency::prompt);
  if (std::exchange(has_dropped_record_, false) && !holder_.empty())
    checkpoints.mark_unsaved(std::exchange(holder_, {}), SaveUrgency::prompt);
  if (!keeper_) return {};
  const auto earlier_holder = holder_;
  choose_holder(history, checkpoints);
  if (holder_.empty()) return {};
  auto changes = keeper_->take_changes();
  if (!earlier_holder.empty() && earlier_holder != holder_)
    changes.urgency = std::max(changes.urgency, SaveUrgency::prompt);
  checkpoints.mark_unsaved(holder_, changes.urgency);
  return std::move(changes.news);
}

void KeptSizes::add_to(CheckpointWrite& write) {
  if (keeper_ && write.history && write.container == holder_)
    write.history->sizes = keeper_->save();
}

void KeptSizes::note_save(const Name& container, const Name& error) {
  if (container == holder_) save_error_ = error;
}

void KeptSizes::load(const kube::SizeRecord& stored) {
  if (keeper_) keeper_->load(stored);
}

}  // namespace plumb::sizing
