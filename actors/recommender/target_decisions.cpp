#include "actors/recommender/target_decisions.hpp"

#include <boost/container_hash/hash.hpp>

#include "actors/tracing/causes.hpp"
#include "kube/base/readable.hpp"

namespace plumb::actors {
namespace {

std::size_t hash_of_targets(const kube::Recommendation& recommendation) {
  std::size_t hash = 1;
  for (const auto& entry : recommendation) {
    boost::hash_combine(hash, entry.container.hash());
    for (const auto resource : all_resources)
      boost::hash_combine(hash, kube::amount_in(entry.target, resource).value);
  }
  return hash;
}

/// The steps of `plumb explain` that moved the target, and a proportional rule's arithmetic.
std::string steps_to(const sizing::Derivation& steps, const Name& container, Resource resource) {
  std::vector<std::string> words;
  std::optional<Amount> target;
  for (const auto& step : steps) {
    if (step.container != container || step.resource != resource) continue;
    if (step.kind == "rule") words.push_back(step.detail);
    if (step.target && std::exchange(target, step.target) != step.target)
      words.push_back(fmt::format("{} {}", step.kind, kube::readable(resource, *target)));
  }
  return words.empty() ? "" : fmt::format(" ({})", fmt::join(words, ", "));
}

}  // namespace

void TargetDecisions::note(sizing::VpaRecommender& recommender, const kube::Recommendation& fresh) {
  const auto hash = hash_of_targets(fresh);
  const auto& stored = recommender.view().vpa->recommendation();
  const auto last = std::exchange(last_targets_, hash);
  if (hash == last || (last == 0 && hash == hash_of_targets(stored))) return;

  sizing::Derivation steps;
  recommender.recommend(&steps);
  std::vector<std::string> changes;
  for (const auto& entry : fresh) {
    const auto* const old = kube::find(stored, entry.container);
    for (const auto resource : all_resources) {
      const auto& target = entry.target[resource];
      if (!target || (old && old->target[resource] == target)) continue;
      const bool had_target = old && old->target[resource];
      changes.push_back(fmt::format(
          "{}: {} {} -> {}{}", entry.container, name_of(resource),
          had_target ? kube::readable(resource, *old->target[resource]) : "none",
          kube::readable(resource, *target), steps_to(steps, entry.container, resource)));
    }
  }
  if (changes.empty()) {
    changes.emplace_back(hash == hash_of_targets(stored) ? "back to the targets in the status"
                                                         : "a target is removed");
  }
  tracing::decided("TargetChanged", fmt::to_string(fmt::join(changes, "; ")));
}

void note_bump(const sizing::OomBump& bump) {
  tracing::decided("OomCounted", fmt::format("{}: the {} counts as a memory peak of {}",
                                             bump.oom.container, sizing::name_of(bump.oom.cause),
                                             kube::readable(Resource::memory, bump.peak)));
}

}  // namespace plumb::actors
