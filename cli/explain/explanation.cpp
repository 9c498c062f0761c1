#include "cli/explain/explanation.hpp"

#include "cli/common/find_vpa.hpp"
#include "cli/common/human.hpp"
#include "sizing/status/status.hpp"
#include "sizing/update/memory_guard.hpp"
#include "sizing/update/pause_text.hpp"

namespace plumb::cli::explain {
namespace {

bool is_unread(const Inputs& inputs, const kube::Kind* kind) {
  return kind && std::ranges::count(inputs.gaps, kind, &Gap::kind) > 0;
}

/// A target that the caller may not read must not be reported as missing.
void ignore_unread_target(Inputs& inputs) {
  const auto& vpa = *inputs.view->vpa;
  if (!vpa.spec.target || !vpa.defect.empty()) return;
  const auto* const kind = kube::builtin_kind(*vpa.spec.target);
  const auto is_of_a_scale = [](const Gap& gap) {
    return gap.missing && gap.missing->resource.ends_with("/scale");
  };
  if (kind ? !is_unread(inputs, kind) : std::ranges::none_of(inputs.gaps, is_of_a_scale)) return;
  auto view = *inputs.view;
  view.problem = {};
  inputs.view = std::make_shared<const sizing::VpaView>(std::move(view));
}

/// The flags do not say whether the controller is `plumb run` or the single roles.
void detect_kept_sizes(Inputs& inputs) {
  auto view = *inputs.view;
  view.keeps_sizes = view.sizes || sizing::find_condition(view.vpa->status, "DecreasesPaused");
  inputs.view = std::make_shared<const sizing::VpaView>(std::move(view));
}

/// The status comes first, since the controller may see more than the caller.
void add_condition_notes(const Inputs& inputs, const std::vector<kube::Condition>& worked_out,
                         std::vector<Note>& notes) {
  const auto add = [&](const kube::Condition& condition) {
    const bool is_shown_elsewhere = sizing::has_type(condition, "RecommendationProvided") ||
                                    sizing::has_type(condition, "UpdateHeld") ||
                                    sizing::has_type(condition, "HistoryImported");
    if (condition.status != "True" || is_shown_elsewhere) return;
    if (std::ranges::count(notes, condition.type.view(), &Note::kind) > 0) return;
    notes.push_back({condition.type.str(), condition.message.str()});
  };
  std::ranges::for_each(inputs.view->vpa->status.conditions, add);
  for (const auto& condition : worked_out) {
    const bool is_due_to_unread_objects = condition.reason == "ClusterSizeUnknown" ||
                                          (sizing::has_type(condition, "NoPodsMatched") &&
                                           std::ranges::any_of(inputs.gaps, &Gap::hides_pods));
    if (!is_due_to_unread_objects) add(condition);
  }
}

void explain_pin_and_pauses(const Inputs& inputs, Explanation& explanation) {
  const auto& view = *inputs.view;
  const auto add = [&](std::string kind, const sizing::HoldText& text) {
    explanation.notes.push_back({std::move(kind), fmt::format("{}; {}", text.cause, text.remedy)});
  };
  if (view.is_paused_or_pinned(inputs.now) && sizing::is_being_oom_killed(view, inputs.now)) {
    add("OomKilled", {.cause = "a pod was OOM-killed in the last 30 minutes, and a pin or a pause "
                               "keeps Plumb from giving it more",
                      .remedy = "run plumb pin --memory on it, or end the pin or the pause"});
  }
  if (const auto* const pin = view.pin_at(inputs.now))
    add("Pinned", sizing::text_of(explanation.pin.emplace(*pin)));
  for (const auto* const pause : view.pauses_at(inputs.now)) {
    if (pause)
      add("Paused", sizing::text_of(explanation.pauses.emplace_back(*pause), view.key().ns));
  }
}

void add_target_note(const Inputs& inputs, std::vector<Note>& notes) {
  const auto& target = inputs.view->vpa->spec.target;
  if (!target || inputs.view->problem.empty()) return;
  if (std::ranges::count(inputs.workloads, *target) > 0) return;
  const auto meant = nearest_workload(target->kind.view(), target->name.view(), inputs.workloads);
  if (!meant) return;
  notes.push_back(
      {"MistypedTarget",
       fmt::format("did you mean {}? Its targetRef is {{apiVersion: {}, kind: {}, name: {}}}",
                   *meant, kube::builtin_kind(*meant)->api_version(), meant->kind, meant->name)});
}

/// An actor that keeps failing has an event every five minutes.
void add_failed_actor_note(const Inputs& inputs, std::vector<Note>& notes) {
  const auto& events = inputs.events;
  const auto last =
      std::ranges::find(events.rbegin(), events.rend(), "ActorFailed", &VpaEvent::reason);
  if (last == events.rend() || inputs.now - last->at > 10min) return;
  notes.push_back(
      {"ActorFailed",
       fmt::format("{} ({} ago). This is a bug in Plumb. While the actor keeps failing, "
                   "it does nothing for this VPA",
                   last->message, human(inputs.now - last->at))});
}

void add_recommender_note(const kube::Vpa& vpa, std::vector<Note>& notes) {
  const bool is_default = sizing::Scope{}.recommends_for(vpa);
  const auto who = is_default ? "a recommender"
                              : fmt::format("the recommender {}", vpa.spec.recommenders.front());
  if (!sizing::has_part_by(vpa.status, sizing::Author::recommender) &&
      vpa.recommendation().empty()) {
    notes.push_back({"NoStatus", fmt::format("nothing has written a status; check with plumb "
                                             "doctor that {} runs and covers this namespace",
                                             who)});
  } else if (vpa.status.observed_generation.value_or(vpa.meta.generation) < vpa.meta.generation) {
    notes.push_back(
        {"StatusOutdated",
         fmt::format("the status is for an earlier spec; if that lasts, check that {} runs", who)});
  } else if (!is_default) {
    notes.push_back({"NamedRecommender",
                     fmt::format("the status is from {}, and the steps shown are Plumb's", who)});
  }
}

}  // namespace

Explanation explain(Inputs inputs, const Settings& settings) {
  constexpr std::ptrdiff_t most_events = 5;
  ignore_unread_target(inputs);
  detect_kept_sizes(inputs);
  const auto& events = inputs.events;
  Explanation explanation{
      .vpa = inputs.view->vpa,
      .events = {events.end() - std::min(std::ssize(events), most_events), events.end()},
      .gaps = inputs.gaps,
      .now = inputs.now};
  const auto conditions = explain_containers(inputs, settings.recommender->rules, explanation);
  explain_pods(inputs, settings.updater->rules, explanation);
  if (const auto changes = inputs.view->sizes ? inputs.view->sizes->changes.changes()
                                              : std::vector<kube::SizeChange>{};
      !changes.empty()) {
    explanation.last_change = changes.back();
  }
  explain_pin_and_pauses(inputs, explanation);
  add_failed_actor_note(inputs, explanation.notes);
  add_condition_notes(inputs, conditions, explanation.notes);
  explanation.hpa_change = suggest_hpa_change(*inputs.view, inputs.now);
  if (explanation.hpa_change)
    explanation.notes.push_back({"HpaChange", describe(*explanation.hpa_change)});
  explain_decreases(inputs, explanation);
  explain_settings(inputs, explanation);
  explanation.suggestion =
      suggest_rule(*inputs.view, inputs.past_usage, settings.recommender->rules.margin);
  add_unsized_notes(inputs, explanation.notes);
  add_target_note(inputs, explanation.notes);
  add_recommender_note(*explanation.vpa, explanation.notes);
  return explanation;
}

}  // namespace plumb::cli::explain
