#include "sizing/decrease/learning.hpp"

#include "kube/base/readable.hpp"
#include "sizing/base/conditions.hpp"
#include "sizing/history/evidence.hpp"

namespace plumb::sizing {
namespace {

constexpr std::int64_t runs_needed = 3;

Duration min_history_of(const VpaView& view) { return view.settings->decreases.min_history; }

std::optional<Learning> learning_since(std::optional<Time> since, const VpaView& view, Time now) {
  if (!since || now - *since >= min_history_of(view)) return std::nullopt;
  return Learning{std::min(*since - now, Duration{}) + min_history_of(view)};
}

/// A recommender that has been replaced leaves its conditions behind, so a true one expires.
std::optional<Learning> learning_by_status(const kube::Condition* stated, const VpaView& view,
                                           Time now) {
  if (stated && stated->status == "False") return std::nullopt;
  if (stated && stated->status == "True" && now - stated->since.value_or(now) <= evidence_lasts) {
    return Learning{
        .time_left = learning_since(stated->since, view, now).value_or(Learning{}).time_left,
        .may_end_sooner = true};
  }
  const auto* const provided = find_condition(view.vpa->status, "RecommendationProvided");
  return learning_since(provided ? provided->since : std::nullopt, view, now);
}

}  // namespace

std::optional<Learning> shortfall_of(const kube::Evidence& evidence, const VpaView& view,
                                     Time now) {
  const auto needed = min_history_of(view);
  if (needed <= 0s) return std::nullopt;
  const bool is_job = view.vpa->spec.targets_jobs();
  Learning missing{needed, is_job ? runs_needed : 0};
  if (evidence.last == Time{} || has_lapsed(evidence, now)) return missing;
  missing.time_left -=
      is_job ? std::max(evidence.last, evidence.last_run) - evidence.first : evidence.watched;
  missing = {std::max(missing.time_left, Duration{}),
             std::max<std::int64_t>(missing.runs_left - evidence.runs, 0)};
  return missing.time_left > 0s || missing.runs_left > 0 ? std::optional{missing} : std::nullopt;
}

std::optional<Learning> learning_of(const Name& container, const VpaView& view, Time now) {
  if (min_history_of(view) <= 0s) return std::nullopt;
  const auto* const stated = find_condition(view.vpa->status, "LowConfidence");
  const auto* const checkpoint = view.checkpoint_of(container);
  if (!view.keeps_sizes || (!stated && !checkpoint)) return learning_by_status(stated, view, now);

  const auto stored_for = [&](const kube::Checkpoint* stored) {
    return stored ? evidence_in(stored->history) : kube::Evidence{};
  };
  const auto evidence = stored_for(checkpoint);
  // The status is written at once, and a checkpoint may be half an hour old.
  if (stated && stated->status == "False" && !has_lapsed(evidence, now)) return std::nullopt;
  if (const auto missing = shortfall_of(evidence, view, now); missing || !stated) return missing;
  const bool is_about_another =
      std::ranges::any_of(view.vpa->recommendation(), [&](const auto& entry) {
        return shortfall_of(stored_for(view.checkpoint_of(entry.container)), view, now).has_value();
      });
  return is_about_another ? std::nullopt : std::optional{Learning{}};
}

kube::Condition low_confidence(std::span<const Name> unlearned, bool has_recommendation,
                               const VpaView& view) {
  const auto needed = min_history_of(view);
  if (needed <= 0s || (has_recommendation && unlearned.empty()))
    return condition("LowConfidence", false);
  return condition(
      "LowConfidence", true, "Learning",
      fmt::format(
          "{} not lowered before it has been watched for {}{}",
          unlearned.empty() ? "a container is" : fmt::format("container {} is", unlearned.front()),
          kube::readable(needed),
          view.vpa->spec.targets_jobs() ? ", with three successful runs" : ""));
}

}  // namespace plumb::sizing
