#include "sizing/recommender/vpa_recommender.hpp"

namespace plumb::sizing {

bool VpaRecommender::mark_unsaved(const std::vector<Name>& containers, SaveUrgency urgency) {
  for (const auto& container : containers) checkpoints_.mark_unsaved(container, urgency);
  return !containers.empty();
}

VpaRecommender::Observed VpaRecommender::observe(VpaViewPtr view, std::span<const Oom> ooms,
                                                 Time now) {
  const auto previous = history_.set_view(std::move(view), now);
  Observed observed{.rejected = checkpoints_.observe(history_, previous.get(), now)};
  revisit(now);
  const auto count = [&](const Oom& oom) {
    const auto bump = history_.add(oom, now);
    if (!bump) return;
    checkpoints_.mark_unsaved(oom.container, SaveUrgency::oom);
    safeguards_.note_bump(*bump, history_.rules(), now);
    observed.bumps.push_back(*bump);
  };
  std::ranges::for_each(ooms, count);
  std::ranges::for_each(history_.track_pods(now), count);
  mark_unsaved(history_.forget_deleted_pods(now));
  return observed;
}

bool VpaRecommender::add_samples(std::span<const Sample> samples, Time now,
                                 const std::function<void(const Sample&)>& on_added) {
  // Only a sample that agrees with the clock proves that the clock is not far behind.
  const bool had_future_times = !samples.empty() && mark_unsaved(history_.remove_future_times(now));
  for (const auto& sample : samples) {
    if (!history_.add(sample)) continue;
    checkpoints_.mark_unsaved(sample.container, SaveUrgency::routine);
    if (on_added) on_added(sample);
  }
  mark_unsaved(history_.expire());
  revisit(now);
  return had_future_times;
}

void VpaRecommender::inherit(const WorkloadHistory& earlier) {
  for (const auto& usage : earlier) {
    if (checkpoints_.covers(usage)) continue;
    history_.merge(usage);
    checkpoints_.mark_unsaved(usage.name(), SaveUrgency::routine);
  }
}

kube::Recommendation VpaRecommender::estimate(Derivation* derivation) {
  auto estimated = history_.estimate(derivation);
  // A new leader that had not loaded a changed target would undo it, and resize the pods again.
  mark_unsaved(estimated.to_save, SaveUrgency::raised_target);
  for (const auto& container : history_.containers()) {
    const auto& name = container.name();
    if (checkpoints_.is_unsaved(name) && history_.has_memory_risen(name))
      checkpoints_.mark_unsaved(name, SaveUrgency::raised_target);
  }
  for (auto& entry : estimated.recommendation)
    checkpoints_.keep_higher_status(history_, entry, derivation);
  return std::move(estimated.recommendation);
}

VpaRecommender::Outcome VpaRecommender::recommend(Derivation* derivation) {
  Outcome outcome{estimate(derivation)};
  outcome.conditions =
      safeguards_.apply(outcome.recommendation, view(), history_.rules(), derivation);
  for (const auto& condition : {history_.raises().condition(), checkpoints_.condition()}) {
    if (condition) outcome.conditions.push_back(*condition);
  }
  return outcome;
}

StatusPart VpaRecommender::status_part(Outcome outcome, const Name& applied_by,
                                       bool awaits_history) const {
  const auto& vpa = *view().vpa;
  // An unreadable policy must not count as no policy. Nor may a few new samples replace a
  // recommendation that was made from a week of them.
  if (!vpa.defect.empty() || (awaits_history && !vpa.recommendation().empty())) {
    outcome.recommendation = vpa.recommendation();
    if (vpa.defect.empty())
      safeguards_.raise_to_rules(outcome.recommendation, view(), history_.rules());
  }
  auto part = recommender_part(view(), std::move(outcome.recommendation), applied_by);
  std::ranges::move(outcome.conditions, std::back_inserter(part.conditions));
  return part;
}

std::vector<CheckpointWrite> VpaRecommender::take_writes(Time now) {
  auto writes = checkpoints_.take_writes(history_, now);
  for (auto& write : writes) {
    if (write.history) write.history->safeguards = safeguards_.save(write.container);
  }
  return writes;
}

}  // namespace plumb::sizing
