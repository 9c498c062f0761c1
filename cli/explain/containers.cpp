// How each container's recommendation came about.

#include <set>

#include "cli/common/human.hpp"
#include "cli/explain/explanation.hpp"
#include "kube/base/readable.hpp"
#include "sizing/recommender/safeguards.hpp"
#include "sizing/status/status.hpp"

namespace plumb::cli::explain {
namespace {

std::set<Name> containers_in(const sizing::VpaView& view, const sizing::WorkloadHistory& history) {
  std::set<Name> names;
  for (const auto& entry : view.vpa->recommendation()) names.insert(entry.container);
  for (const auto& container : history) names.insert(container.name());
  view.for_each_pod([&](const kube::Pod& pod) {
    for (const auto& container : pod.containers) {
      if (container.role != kube::ContainerRole::init) names.insert(container.name);
    }
  });
  return names;
}

std::string absence_of_history(const ContainerExplanation& story, const kube::Container* container,
                               const Inputs& inputs) {
  const auto& spec = inputs.view->vpa->spec;
  if (spec.policy_for(story.name).off) return "its container policy has the mode Off";
  if (container && !spec.sizes(*container) && story.stated.container.empty()) {
    return "a native sidecar is sized only if a container policy names it";
  }
  if (std::ranges::count(inputs.gaps, &kube::kinds::checkpoint, &Gap::kind) > 0) {
    return "its checkpoint could not be read";
  }
  if (story.checkpoint) {
    const auto& defect = story.checkpoint->defect;
    return defect.empty() ? "" : fmt::format("its checkpoint cannot be read: {}", defect);
  }
  return story.stated.container.empty()
             ? "no usage has been saved; if that lasts, check that kubectl top pod works"
             : "no checkpoint has been saved yet, or the history comes from Prometheus";
}

/// Bounds move with every sample, so only a large difference is worth a word.
bool is_far_from(const kube::ResourceList& a, const kube::ResourceList& b, Resource resource) {
  const auto [low, high] =
      std::minmax({kube::amount_in(a, resource).value, kube::amount_in(b, resource).value});
  return high - low > high / 10;
}

std::vector<std::string> differences_in(const ContainerExplanation& story) {
  std::vector<std::string> found;
  const auto& [here, stated] = std::tie(story.worked_out, story.stated);
  for (const auto resource : all_resources) {
    if (here.target[resource] != stated.target[resource]) {
      found.push_back(fmt::format("the {} target of {} is {} in the status but {} here",
                                  name_of(resource), story.name, figure(stated.target, resource),
                                  figure(here.target, resource)));
    } else if (is_far_from(here.lower_bound, stated.lower_bound, resource) ||
               is_far_from(here.upper_bound, stated.upper_bound, resource)) {
      found.push_back(
          fmt::format("the {} bounds of {} differ from the status", name_of(resource), story.name));
    }
  }
  return found;
}

void remark_on_differences(Explanation& explanation) {
  std::vector<std::string> differences;
  auto oldest_save = explanation.now;
  for (const auto& story : explanation.containers) {
    if (!story.absence.empty() || explanation.vpa->recommendation().empty()) continue;
    const auto found = differences_in(story);
    if (found.empty()) continue;
    differences.insert(differences.end(), found.begin(), found.end());
    oldest_save = std::min(oldest_save, story.checkpoint->history.saved_at.value_or(oldest_save));
  }
  if (differences.empty()) return;
  explanation.notes.push_back(
      {"StatusDiffers",
       fmt::format("{}. Pods follow the status. It may have samples that the checkpoint of {} ago "
                   "lacks, or the controller may have other flags: give this command the same",
                   fmt::join(differences, "; "), human(explanation.now - oldest_save))});
}

}  // namespace

std::vector<kube::Condition> explain_containers(const Inputs& inputs,
                                                const sizing::RecommenderRules& rules,
                                                Explanation& explanation) {
  const auto& view = *inputs.view;
  sizing::VpaHistory history{rules};
  sizing::Safeguards safeguards;
  const auto news = history.observe(inputs.view, {}, inputs.now);
  // They come from the API server, not from a cache that may lag.
  for (const auto& stored : view.checkpoints) history.note_stored(stored->container, stored);
  safeguards.observe(view, rules, inputs.now);
  for (const auto& bump : news.bumps) safeguards.note_bump(bump, rules, inputs.now);
  sizing::Derivation steps;
  auto recommendation = history.recommend(&steps);
  // The controller also sees the nodes that the pods run on, which no checkpoint has.
  auto seen_rules = rules;
  const auto& status = view.vpa->status;
  if (sizing::has_part_by(status, sizing::Author::recommender))
    seen_rules.caps_to_nodes &= sizing::is_capped_by_nodes(status);
  auto conditions = safeguards.apply(recommendation, view, seen_rules, &steps);

  for (const auto& name : containers_in(view, history.containers())) {
    ContainerExplanation story{.name = name};
    const auto stored = std::ranges::find(view.checkpoints, name, &kube::Checkpoint::container);
    if (stored != view.checkpoints.end()) story.checkpoint = *stored;
    if (const auto* const entry = kube::find(view.vpa->recommendation(), name))
      story.stated = *entry;
    if (const auto* const entry = kube::find(recommendation, name)) story.worked_out = *entry;
    const auto* const container = view.newest_pod() ? view.newest_pod()->find(name) : nullptr;
    if (container) story.requests = container->current().requests;
    story.absence = absence_of_history(story, container, inputs);
    if (const auto* const used = history.containers().find(name); used && story.absence.empty()) {
      story.usage = {
          used->cpu().save().buckets,
          used->memory().histogram(rules.history_for(view.vpa->spec, name)).save().buckets};
    }
    std::ranges::copy_if(
        steps, std::back_inserter(story.steps),
        [&](const sizing::DerivationStep& step) { return step.container == name; });
    explanation.containers.push_back(std::move(story));
  }
  remark_on_differences(explanation);

  if (auto unreadable = history.condition()) conditions.push_back(std::move(*unreadable));
  const auto part = sizing::recommender_part(view, std::move(recommendation), {});
  conditions.insert(conditions.begin(), part.conditions.begin(), part.conditions.end());
  return conditions;
}

}  // namespace plumb::cli::explain
