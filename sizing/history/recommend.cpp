#include "sizing/history/recommend.hpp"

#include <algorithm>

#include "sizing/history/amounts.hpp"
#include "sizing/history/finish.hpp"

namespace plumb::sizing {
namespace {

/// Percentiles with a margin. The bounds are wider the less history there is.
Estimate estimate(const Histogram& usage, Resource resource, double confidence,
                  const RecommenderRules& rules, const Trail& trail) {
  const auto with_margin = [&](const PerResource<double>& percentile) {
    const auto base = usage.percentile(percentile[resource]);
    return plus(base, times(base, rules.margin));
  };
  const double doubt = 1 + 0.001 / confidence;
  const Estimate found{.target = with_margin(rules.target_percentile),
                       .lower = times(with_margin(rules.lower_percentile), 1 / (doubt * doubt)),
                       .upper = times(with_margin(rules.upper_percentile), 1 + 1 / confidence)};
  if (!trail) return found;

  const auto base = usage.percentile(rules.target_percentile[resource]);
  trail.add(
      "percentile",
      fmt::format("{:g}% of {}, the recent ones counting most, are at or under {}",
                  100 * rules.target_percentile[resource],
                  resource == Resource::cpu ? "the samples" : "the pods' peaks", trail.show(base)),
      base);
  trail.add("margin", fmt::format("{} plus {:g}%", trail.show(base), 100 * rules.margin),
            found.target);
  trail.add(
      "confidence",
      confidence > 0
          ? fmt::format("confidence is {:.3g}, so the bounds are p{:g} with margin x {:.3g} "
                        "= {}, and p{:g} with margin x {:.3g} = {}",
                        confidence, 100 * rules.lower_percentile[resource], 1 / (doubt * doubt),
                        trail.show(found.lower), 100 * rules.upper_percentile[resource],
                        1 + 1 / confidence, trail.show(found.upper))
          : "confidence is 0, so the bounds exclude nothing");
  return found;
}

/// A bump in a window that has closed cannot be told from usage.
void note_bumps(const MemoryPeaks& peaks, const Trail& trail) {
  for (const auto& window : peaks.windows()) {
    if (!window.is_open || window.oom_peak <= window.usage_peak) continue;
    trail.add("oomBump",
              fmt::format("the OOM kill at {} counts as a peak of {}",
                          kube::format_time(window.last_oom), trail.show(window.oom_peak)));
  }
}

std::optional<kube::ContainerRecommendation> recommend_container(const ContainerHistory& history,
                                                                 std::ptrdiff_t containers,
                                                                 const kube::Vpa& vpa,
                                                                 const RecommenderRules& rules,
                                                                 Derivation* derivation) {
  const auto& name = history.name();
  const auto& policy = vpa.spec.policy_for(name);
  if (policy.off) return std::nullopt;
  const auto* const published = kube::find(vpa.recommendation(), name);
  const auto memory = history.memory().histogram(rules.history_for(vpa.spec, name));
  const PerResource<const Histogram*> usage{&history.cpu(), &memory};
  if (usage.cpu->empty() && usage.memory->empty() && !published) return std::nullopt;

  kube::ContainerRecommendation entry{.container = name};
  for (const auto resource : all_resources) {
    if (!policy.controlled[resource]) continue;
    const Finisher finisher{resource, floor_per_container(resource, containers, rules),
                            wants_whole_cpus(vpa, name, rules), policy, rules};
    const Trail trail{derivation, name, resource};
    if (trail && resource == Resource::memory) note_bumps(history.memory(), trail);
    if (!usage[resource]->empty()) {
      const double confidence = history.confidence(rules.confidence_interval[resource]);
      finisher.fill(entry, estimate(*usage[resource], resource, confidence, rules, trail), trail);
    } else if (published) {
      finisher.keep(entry, *published, trail);
    }
  }
  return entry;
}

}  // namespace

kube::Recommendation recommend(const WorkloadHistory& history, const kube::Vpa& vpa,
                               const RecommenderRules& rules, Derivation* derivation) {
  const auto containers = std::ranges::count_if(history, [&](const ContainerHistory& container) {
    return !vpa.spec.policy_for(container.name()).off;
  });
  kube::Recommendation recommendation;
  recommendation.reserve(static_cast<std::size_t>(containers));
  for (const auto& container : history) {
    if (auto entry = recommend_container(container, containers, vpa, rules, derivation)) {
      recommendation.push_back(std::move(*entry));
    }
  }
  return recommendation;
}

void raise_memory_target(kube::ContainerRecommendation& entry, Amount least, const kube::Vpa& vpa,
                         const RecommenderRules& rules, Derivation* derivation) {
  const Finisher finisher{Resource::memory, {}, false, vpa.spec.policy_for(entry.container), rules};
  if (!entry.target.memory || finisher.uncapped(least) <= entry.uncapped_target.memory) return;
  const Trail trail{derivation, entry.container, Resource::memory};
  if (trail) {
    trail.add("oomFloor",
              fmt::format("raised to {}, the floor after an OOM kill", trail.show(least)), least);
  }
  entry.uncapped_target.memory = finisher.uncapped(least, trail);
  entry.target.memory = finisher.capped(entry.uncapped_target.memory, trail);
  entry.upper_bound.memory = std::max(entry.upper_bound.memory, entry.target.memory);
}

}  // namespace plumb::sizing
