// How each container's recommendation came about.

#include <set>

#include "cli/common/human.hpp"
#include "cli/explain/explanation.hpp"
#include "kube/base/readable.hpp"
#include "sizing/recommender/vpa_recommender.hpp"

namespace plumb::cli::explain {
namespace {

std::set<Name> containers_in(const sizing::VpaHistory& history) {
  const auto& view = history.view();
  std::set<Name> names;
  for (const auto& entry : view.vpa->recommendation()) names.insert(entry.container);
  for (const auto& container : history.containers()) names.insert(container.name());
  view.for_each_pod([&](const kube::Pod& pod) {
    for (const auto& container : pod.containers) {
      if (container.role != kube::ContainerRole::init) names.insert(container.name);
    }
  });
  return names;
}

std::string absence_of_history(const ContainerExplanation& explained,
                               const kube::Container* container, const Inputs& inputs,
                               bool saves_history) {
  const auto& spec = inputs.view->vpa->spec;
  if (spec.policy_for(explained.name).off) return "its container policy has the mode Off";
  if (container && !spec.sizes(*container) && explained.stated.container.empty()) {
    return "a native sidecar is sized only if a container policy names it";
  }
  if (std::ranges::count(inputs.gaps, &kube::kinds::checkpoint, &Gap::kind) > 0) {
    return "its checkpoint could not be read";
  }
  if (const auto* const imported =
          sizing::find_condition(inputs.view->vpa->status, "HistoryImported"))
    return imported->message.str() + ", and no checkpoint has it";
  if (!saves_history && !explained.stated.container.empty())
    return "with --storage=prometheus, no checkpoint has the usage";
  if (explained.checkpoint && saves_history) {
    const auto& defect = explained.checkpoint->defect;
    return defect.empty() ? "" : fmt::format("its checkpoint cannot be read: {}", defect);
  }
  return explained.stated.container.empty()
             ? "no usage has been saved; if that lasts, check that kubectl top pod works"
             : "no checkpoint has been saved yet";
}

/// Bounds move with every sample, so only a large difference is reported.
bool is_far_from(const kube::ResourceList& a, const kube::ResourceList& b, Resource resource) {
  const auto [low, high] =
      std::minmax({kube::amount_in(a, resource).value, kube::amount_in(b, resource).value});
  return high - low > high / 10;
}

std::vector<std::string> differences_in(const ContainerExplanation& explained) {
  std::vector<std::string> found;
  const auto& [here, stated] = std::tie(explained.worked_out, explained.stated);
  for (const auto resource : all_resources) {
    if (here.target[resource] != stated.target[resource]) {
      found.push_back(fmt::format("the {} target of {} is {} in the status but {} here",
                                  name_of(resource), explained.name,
                                  figure(stated.target, resource), figure(here.target, resource)));
    } else if (is_far_from(here.lower_bound, stated.lower_bound, resource) ||
               is_far_from(here.upper_bound, stated.upper_bound, resource)) {
      found.push_back(fmt::format("the {} bounds of {} differ from the status", name_of(resource),
                                  explained.name));
    }
  }
  return found;
}

void remark_on_differences(Explanation& explanation) {
  std::vector<std::string> differences;
  auto oldest_save = explanation.now;
  for (const auto& explained : explanation.containers) {
    if (!explained.absence.empty() || explanation.vpa->recommendation().empty()) continue;
    const auto found = differences_in(explained);
    if (found.empty()) continue;
    differences.insert(differences.end(), found.begin(), found.end());
    oldest_save =
        std::min(oldest_save, explained.checkpoint->history.saved_at.value_or(oldest_save));
  }
  if (differences.empty()) return;
  explanation.notes.push_back(
      {"StatusDiffers",
       fmt::format(
           "{}. Pods follow the status. The controller may have newer samples than the checkpoint "
           "of {} ago",
           fmt::join(differences, "; "), human(explanation.now - oldest_save))});
}

}  // namespace

std::vector<kube::Condition> explain_containers(const Inputs& inputs,
                                                const sizing::RecommenderRules& rules,
                                                Explanation& explanation) {
  const auto& view = *inputs.view;
  // The controller also sees the nodes that the pods run on, which no checkpoint has.
  auto seen_rules = rules;
  const auto& status = view.vpa->status;
  if (sizing::has_part_by(status, sizing::Author::recommender))
    seen_rules.caps_to_nodes &= sizing::is_capped_by_nodes(status);
  sizing::VpaRecommender recommender{seen_rules};
  recommender.observe(inputs.view, {}, inputs.now);
  // These checkpoints come from the API server, not from a cache that may be stale.
  for (const auto& stored : view.checkpoints) recommender.note_stored(stored->container, stored);
  sizing::Derivation steps;
  auto outcome = recommender.recommend(&steps);

  const auto& history = recommender.history();
  for (const auto& name : containers_in(history)) {
    ContainerExplanation explained{.name = name};
    const auto stored = std::ranges::find(view.checkpoints, name, &kube::Checkpoint::container);
    if (stored != view.checkpoints.end()) explained.checkpoint = *stored;
    if (const auto* const entry = kube::find(view.vpa->recommendation(), name))
      explained.stated = *entry;
    if (const auto* const entry = kube::find(outcome.recommendation, name))
      explained.worked_out = *entry;
    const auto* const container = view.newest_pod() ? view.newest_pod()->find(name) : nullptr;
    if (container) explained.requests = container->current().requests;
    explained.absence = absence_of_history(explained, container, inputs, rules.saves_history);
    if (const auto* const used = history.containers().find(name);
        used && explained.absence.empty()) {
      explained.usage = {used->cpu().save().buckets,
                         used->memory().histogram(history.rules_for(name)).save().buckets};
    }
    std::ranges::copy_if(
        steps, std::back_inserter(explained.steps),
        [&](const sizing::DerivationStep& step) { return step.container == name; });
    explanation.containers.push_back(std::move(explained));
  }
  remark_on_differences(explanation);
  return recommender.status_part(std::move(outcome), {}, false).conditions;
}

}  // namespace plumb::cli::explain
