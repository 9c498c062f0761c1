#include "sizing/recommender/recommend.hpp"

#include <algorithm>

namespace plumb::sizing {
namespace {

/// A bump in a window that has closed cannot be told from usage.
void note_bumps(const MemoryPeaks& peaks, const Trail& trail) {
  for (const auto& window : peaks.windows()) {
    if (!window.is_open || window.oom_peak <= window.usage_peak) continue;
    trail.add(window.oom_cause == kube::OomCause::kill ? "oomBump" : "evictionBump",
              fmt::format("the {} at {} counts as a peak of {}", name_of(window.oom_cause),
                          kube::format_time(window.last_oom), trail.show(window.oom_peak)));
  }
}

void note_young_pods(const MemoryPeaks& peaks, const HistoryRules& rules, const Trail& trail) {
  if (!peaks.leaves_out_young_pods(rules)) return;
  trail.add("youngPods",
            fmt::format("the youngest pods are left out, because they would lower the target and "
                        "have run for less than {}",
                        kube::format_duration(rules.pods_are_young_for())));
}

}  // namespace

ContainerEstimator::Finishers finishers_for(const Name& container, std::ptrdiff_t containers,
                                            const kube::Vpa& vpa, const RecommenderRules& rules) {
  const auto& policy = vpa.spec.policy_for(container);
  const auto for_resource = [&](Resource resource) -> std::optional<Finisher> {
    if (policy.off || !policy.controlled[resource]) return std::nullopt;
    return Finisher{resource, floor_per_container(resource, containers, rules),
                    wants_whole_cpus(vpa, container, rules), policy, rules};
  };
  return {for_resource(Resource::cpu), for_resource(Resource::memory)};
}

std::optional<kube::ContainerRecommendation> recommend_container(
    const ContainerHistory& history, const HistoryRules& history_rules,
    const ContainerEstimator& estimator, const ContainerEstimator::Finishers& finishers,
    const kube::Vpa& vpa, Derivation* derivation) {
  const auto& name = history.name();
  if (vpa.spec.policy_for(name).off) return std::nullopt;
  const auto* const published = kube::find(vpa.recommendation(), name);
  const auto memory = history.memory().histogram(history_rules);
  const PerResource<const Histogram*> usage{&history.cpu(), &memory};
  if (usage.cpu->empty() && usage.memory->empty() && !published) return std::nullopt;

  kube::ContainerRecommendation entry{.container = name};
  for (const auto resource : all_resources) {
    const auto& finisher = finishers[resource];
    if (!finisher) continue;
    const Trail trail{derivation, name, resource};
    if (trail && resource == Resource::memory) {
      note_bumps(history.memory(), trail);
      note_young_pods(history.memory(), history_rules, trail);
    }
    if (!usage[resource]->empty()) {
      const EstimatorInput input{history, history_rules, *usage[resource], *finisher};
      finisher->fill(entry, estimator.estimate(input, trail), trail);
    } else if (published) {
      finisher->keep(entry, *published, trail);
    }
  }
  return entry;
}

void raise_memory_target(kube::ContainerRecommendation& entry, const kube::OomFloor& floor,
                         const kube::Vpa& vpa, const RecommenderRules& rules,
                         Derivation* derivation) {
  const auto least = floor.memory;
  const Finisher finisher{Resource::memory, {}, false, vpa.spec.policy_for(entry.container), rules};
  if (!entry.target.memory || finisher.uncapped(least) <= entry.uncapped_target.memory) return;
  const Trail trail{derivation, entry.container, Resource::memory};
  if (trail) {
    trail.add(
        floor.cause == kube::OomCause::kill ? "oomFloor" : "evictionFloor",
        fmt::format("raised to {}, the floor after an {}", trail.show(least), name_of(floor.cause)),
        least);
  }
  entry.uncapped_target.memory = finisher.uncapped(least, trail);
  entry.target.memory = finisher.capped(entry.uncapped_target.memory, trail);
  entry.upper_bound.memory = std::max(entry.upper_bound.memory, entry.target.memory);
}

}  // namespace plumb::sizing
