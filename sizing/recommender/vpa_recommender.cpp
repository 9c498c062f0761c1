#include "sizing/recommender/vpa_recommender.hpp"

#include "sizing/base/amounts.hpp"
#include "sizing/decrease/learning.hpp"
#include "sizing/recommender/forgetting.hpp"

namespace plumb::sizing {
namespace {

/// An unreadable policy must not count as no policy. Nor may a few new samples replace a
/// recommendation that was made from a week of them.
bool keeps_stated_recommendation(const kube::Vpa& vpa, bool awaits_history) {
  return !vpa.defect.empty() || (awaits_history && !vpa.recommendation().empty());
}

/// An import can take minutes, in which the first live samples are taken and may be saved.
bool is_mostly_before(const ContainerHistory& usage, const ContainerHistory& ours) {
  if (!usage.first_sample() || !usage.last_sample()) return false;
  const auto begin = ours.first_sample();
  return !begin || 10 * (*usage.last_sample() - *begin) < *begin - *usage.first_sample();
}

void take_higher_memory(kube::Recommendation& kept, const kube::Recommendation& fresh) {
  using Entry = kube::ContainerRecommendation;
  for (auto& entry : kept) {
    const auto* const other = kube::find(fresh, entry.container);
    if (!other || kube::amount_in(other->target, Resource::memory) <=
                      kube::amount_in(entry.target, Resource::memory)) {
      continue;
    }
    for (const auto part :
         {&Entry::target, &Entry::lower_bound, &Entry::upper_bound, &Entry::uncapped_target})
      (entry.*part).memory = (other->*part).memory;
  }
}

}  // namespace

bool VpaRecommender::mark_unsaved(const std::vector<Name>& containers, SaveUrgency urgency) {
  for (const auto& container : containers) checkpoints_.mark_unsaved(container, urgency);
  return !containers.empty();
}

UsageRecorder* VpaRecommender::usage_recorder() const {
  auto* const sizer = safeguards_.proportional_sizer();
  return sizer ? &sizer->recorder() : nullptr;
}

std::vector<RuleAmount> VpaRecommender::rule_amounts() const {
  const auto* const sizer = safeguards_.proportional_sizer();
  return sizer ? sizer->amounts() : std::vector<RuleAmount>{};
}

namespace {

/// A floor can hold a limit far above what its formula gives. A kill at that limit must raise it.
Oom at_ruled_request(Oom oom, const VpaView& view) {
  const auto& rule = view.settings->limits.memory;
  if (rule.type == LimitRule::Type::formula && oom.cause == kube::OomCause::kill &&
      oom.size.limit < no_limit.memory && !view.vpa->spec.policy_for(oom.container).requests_only) {
    oom.size.request = std::max(oom.size.request, rule.formula.request_for(oom.size.limit));
  }
  return oom;
}

}  // namespace

/// Returns whether there was anything to forget.
bool VpaRecommender::forget_usage_in_memory() {
  const bool is_affected = std::ranges::any_of(history_.containers(), [&](const auto& container) {
    const auto first = container.first_sample().value_or(container.evidence().first);
    return first != Time{} && first < forgotten_before_;
  });
  if (!is_affected) return false;
  history_.forget_usage();
  safeguards_ = {};
  return true;
}

VpaRecommender::Observed VpaRecommender::observe(const VpaViewPtr& view, std::span<const Oom> ooms,
                                                 Time now) {
  const auto asked = view->forgotten_before(now);
  const bool is_new_request = std::exchange(forgotten_before_, asked) != asked;
  auto kept = without_usage_before(forgotten_before_, view);
  const bool forgets = is_new_request && (forget_usage_in_memory() || kept != view);
  const auto previous = history_.set_view(std::move(kept), now);
  Observed observed{.rejected = checkpoints_.observe(history_, previous.get(), now),
                    .has_forgotten = forgets};
  safeguards_.observe(this->view(), history_.rules(), now);
  sizes_.observe(this->view(), ooms, now);
  const auto count = [&](const Oom& oom) {
    if (oom.at < forgotten_before_) return;
    const auto bump = history_.add(at_ruled_request(oom, this->view()), now);
    if (!bump) return;
    checkpoints_.mark_unsaved(oom.container, SaveUrgency::urgent);
    safeguards_.note_bump(*bump, history_.rules(), now);
    observed.bumps.push_back(*bump);
    has_counted_oom_ = true;
  };
  std::ranges::for_each(ooms, count);
  std::ranges::for_each(history_.track_pods(now), count);
  mark_unsaved(history_.count_runs());
  mark_unsaved(history_.forget_deleted_pods(now));
  if (forgets) {
    if (auto* const keeper = sizes_.keeper()) keeper->forget_usage(now);
    for (const auto& container : history_.containers())
      checkpoints_.mark_unsaved(container.name(), SaveUrgency::urgent);
  }
  return observed;
}

bool VpaRecommender::add_samples(std::span<const Sample> samples, Time now,
                                 const std::function<void(const Sample&)>& on_added) {
  std::vector<Sample> later;
  if (const auto counts = [&](const Sample& sample) { return sample.at >= forgotten_before_; };
      !std::ranges::all_of(samples, counts)) {
    std::ranges::copy_if(samples, std::back_inserter(later), counts);
    samples = later;
  }
  // Only a sample that agrees with the clock proves that the clock is not far behind.
  const bool had_future_times = !samples.empty() && mark_unsaved(history_.remove_future_times(now));
  if (auto* const recorder = usage_recorder()) {
    for (const auto& container : history_.containers())
      recorder->catch_up_with(container, history_.rules());
    recorder->add(view(), samples, now);
    mark_unsaved(recorder->take_unsaved(), SaveUrgency::prompt);
  }
  std::vector<Sample> added;
  if (sizes_.keeper()) added.reserve(samples.size());
  for (const auto& sample : samples) {
    if (!sample.is_sized || !history_.add(sample)) continue;
    if (sizes_.keeper()) added.push_back(sample);
    checkpoints_.mark_unsaved(sample.container, SaveUrgency::routine);
    if (on_added) on_added(sample);
  }
  mark_unsaved(history_.expire());
  sizes_.add_samples(history_, added, now);
  if (auto* const hpa = safeguards_.hpa_sizer())
    hpa->add_samples(view(), samples, history_.rules().history, now);
  revisit(now);
  return had_future_times;
}

void VpaRecommender::revisit(Time now) {
  safeguards_.observe(view(), history_.rules(), now);
  sizes_.revisit(view(), now);
}

std::optional<Time> VpaRecommender::revisit_at() const {
  const auto for_rules = safeguards_.revisit_at();
  const auto for_trial = sizes_.keeper() ? sizes_.keeper()->revisit_at() : std::nullopt;
  return for_rules && for_trial ? std::min(for_rules, for_trial) : std::max(for_rules, for_trial);
}

void VpaRecommender::inherit(const WorkloadHistory& earlier,
                             std::span<const kube::SavedDemand> demand) {
  const auto is_forgotten = [&](const ContainerHistory& usage) {
    return usage.first_sample().value_or(Time::max()) < forgotten_before_;
  };
  if (std::ranges::any_of(earlier, is_forgotten)) return;
  if (auto* const hpa = safeguards_.hpa_sizer()) hpa->inherit(demand);
  for (const auto& usage : earlier) {
    const auto* const ours = history_.containers().find(usage.name());
    if (!(ours && is_mostly_before(usage, *ours)) && checkpoints_.covers(usage)) continue;
    history_.merge(usage);
    if (auto* const recorder = usage_recorder()) recorder->catch_up_with(usage, history_.rules());
    checkpoints_.mark_unsaved(usage.name(), SaveUrgency::routine);
  }
  mark_unsaved(history_.count_runs());
  mark_unsaved(history_.forget_deleted_pods(history_.last_observed()));
}

kube::Recommendation VpaRecommender::estimate(Derivation* derivation) {
  auto estimated = history_.estimate(derivation);
  // A new leader that had not loaded a changed target would undo it, and resize the pods again.
  mark_unsaved(estimated.to_save, SaveUrgency::prompt);
  for (const auto& container : history_.containers()) {
    const auto& name = container.name();
    if (checkpoints_.is_unsaved(name) && history_.has_memory_risen(name))
      checkpoints_.mark_unsaved(name, SaveUrgency::prompt);
  }
  for (auto& entry : estimated.recommendation)
    checkpoints_.keep_higher_status(history_, entry, derivation);
  return std::move(estimated.recommendation);
}

VpaRecommender::Outcome VpaRecommender::recommend(Derivation* derivation) {
  Outcome outcome{estimate(derivation)};
  outcome.conditions =
      safeguards_.apply(outcome.recommendation, view(), history_.rules(), derivation);
  if (auto* const hpa = safeguards_.hpa_sizer())
    mark_unsaved(hpa->take_unsaved(), SaveUrgency::prompt);
  for (const auto& condition :
       {history_.raises().condition(), checkpoints_.condition(), checkpoints_.write_condition()}) {
    if (condition) outcome.conditions.push_back(*condition);
  }
  return outcome;
}

std::vector<SizeNews> VpaRecommender::decide_on_decreases(Outcome& outcome, bool awaits_history,
                                                          std::optional<Time> trials_paused_until,
                                                          Time now) {
  const auto& vpa = *view().vpa;
  std::vector<Name> unlearned;
  for (const auto& entry : outcome.recommendation) {
    const auto* const container = history_.containers().find(entry.container);
    const bool is_gone = view().pod_count() > 0 && !view().has_container(entry.container);
    if (!is_gone && shortfall_of(container ? container->evidence() : kube::Evidence{}, view(), now))
      unlearned.push_back(entry.container);
  }
  const bool keeps_status = keeps_stated_recommendation(vpa, awaits_history);
  if (!keeps_status) {
    outcome.conditions.push_back(
        low_confidence(unlearned, !outcome.recommendation.empty(), view()));
  } else if (const auto* const stated = find_condition(vpa.status, "LowConfidence")) {
    outcome.conditions.push_back(*stated);
  }
  const kube::Recommendation none;
  std::ranges::move(sizes_.decide(history_, keeps_status ? none : outcome.recommendation, unlearned,
                                  trials_paused_until, now),
                    std::back_inserter(outcome.conditions));
  return sizes_.flush(history_, checkpoints_);
}

StatusPart VpaRecommender::status_part(Outcome outcome, const Name& applied_by,
                                       bool awaits_history) const {
  const auto& vpa = *view().vpa;
  if (keeps_stated_recommendation(vpa, awaits_history)) {
    const auto fresh = std::exchange(outcome.recommendation, vpa.recommendation());
    if (vpa.defect.empty()) {
      if (has_counted_oom_) take_higher_memory(outcome.recommendation, fresh);
      safeguards_.raise_to_rules(outcome.recommendation, view(), history_.rules());
    }
  }
  auto part = recommender_part(view(), std::move(outcome.recommendation), applied_by);
  state_flags(part.conditions, history_.rules().stated_flags);
  std::ranges::move(outcome.conditions, std::back_inserter(part.conditions));
  return part;
}

std::vector<CheckpointWrite> VpaRecommender::take_writes(Time now) {
  auto writes = checkpoints_.take_writes(history_, sizes_.keeper() || usage_recorder(), now);
  for (auto& write : writes) {
    if (write.history && history_.rules().saves_history)
      write.history->safeguards = safeguards_.save(write.container);
    if (const auto* const hpa = safeguards_.hpa_sizer(); hpa && write.history)
      write.history->demand = hpa->demand().save(write.container);
    const auto* const recorder = usage_recorder();
    if (const auto* const record = recorder ? recorder->find(write.container) : nullptr;
        record && write.history) {
      write.history->usage_by_size = Boxed{*record};
    }
    sizes_.add_to(write);
  }
  return writes;
}

void VpaRecommender::note_save(const Name& container, SaveUrgency unsaved, const Name& error) {
  if (unsaved != SaveUrgency::none) checkpoints_.note_failed_write(container);
  if (unsaved != SaveUrgency::none && error.empty()) return;
  checkpoints_.note_error(container, error);
  sizes_.note_save(container, error);
}

kube::CheckpointPtr VpaRecommender::note_stored(const Name& container,
                                                const kube::CheckpointPtr& checkpoint) {
  if (checkpoint && checkpoint->history.sizes && checkpoint->is_about(view().vpa->spec.target))
    sizes_.load(*checkpoint->history.sizes);
  const bool is_ours = checkpoint && checkpoint->is_about(view().vpa->spec.target);
  return checkpoints_.note_stored(
      history_, container,
      is_ours ? without_usage_before(forgotten_before_, checkpoint) : checkpoint);
}

}  // namespace plumb::sizing
