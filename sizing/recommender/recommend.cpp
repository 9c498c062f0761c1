#include "sizing/recommender/recommend.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"
#include "sizing/estimators/finish.hpp"
#include "sizing/settings/estimator_choice.hpp"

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

/// How many containers share the pod's minimum with `own`. With no pod to tell, one that fell
/// silent earlier is taken to have been removed or renamed.
std::ptrdiff_t count_sized(const ContainerHistory& own, const WorkloadHistory& history,
                           const kube::Vpa& vpa) {
  if (own.containers_in_pod() > 0) return own.containers_in_pod();
  const auto last = own.last_sample().value_or(Time{});
  return std::ranges::count_if(history, [&](const ContainerHistory& other) {
    return !vpa.spec.policy_for(other.name()).off &&
           last - other.last_sample().value_or(last) < 5min;
  });
}

std::optional<Finisher> finisher_for(Resource resource, const Name& container,
                                     std::ptrdiff_t containers, const VpaView& view,
                                     const RecommenderRules& rules) {
  const auto& policy = view.vpa->spec.policy_for(container);
  if (policy.off || !policy.controlled[resource]) return std::nullopt;
  return Finisher{resource, floor_per_container(resource, containers, rules),
                  view.settings->recommender.wants_whole_cpus(container), policy, rules};
}

Duration warm_up_of(const RecommenderRules& rules) {
  return std::max(rules.confidence_interval.cpu, rules.confidence_interval.memory);
}

/// After four half-lives a bump is too light to hold the histogram's 90th percentile up.
bool minds_oom(const kube::AdaptiveState& state, const HistoryRules& rules) {
  return state.last_oom != Time{} &&
         state.settled - state.last_oom < rules.memory_window + 4 * rules.half_life.memory;
}

Estimate estimate(const ContainerHistory& history, const Histogram& usage, const Finisher& finisher,
                  const VpaView& view, const Trail& trail) {
  const auto& rules = finisher.rules;
  const auto resource = finisher.resource;
  const double confidence =
      history.confidence(rules.confidence_interval[resource], rules.sample_stands_for);
  const auto by_histogram = [&](const Trail& steps) {
    return estimate(usage, resource, confidence, rules, steps);
  };
  const auto& adaptive = history.adaptive();
  if (!adaptive || view.settings->recommender.estimator != Estimator::adaptive)
    return by_histogram(trail);
  auto found = adaptive->estimate(resource);
  if (!found || !is_warm(history, rules)) {
    if (trail) {
      trail.add("warmUp",
                fmt::format("the adaptive estimator takes over when there is {} of history",
                            kube::format_duration(warm_up_of(rules))));
    }
    return by_histogram(trail);
  }
  if (trail) adaptive->explain(finisher, trail);
  // A day may have passed with few samples in it, and those are no grounds to shrink a pod.
  if (confidence < 1) found->upper = times(found->upper, 1 / confidence);
  if (resource == Resource::cpu ||
      !minds_oom(adaptive->state(), rules.history_for(view.vpa->spec, history.name()))) {
    return *found;
  }
  const auto least = by_histogram({});
  if (trail && least.target > found->target) {
    trail.add("afterOom",
              fmt::format("raised to the histogram estimator's {}, because memory ran out at {}",
                          trail.show(least.target), kube::format_time(adaptive->state().last_oom)),
              least.target);
  }
  return {std::max(found->target, least.target), std::max(found->lower, least.lower),
          std::max(found->upper, least.upper)};
}

std::optional<kube::ContainerRecommendation> recommend_container(const ContainerHistory& history,
                                                                 std::ptrdiff_t containers,
                                                                 const VpaView& view,
                                                                 const RecommenderRules& rules,
                                                                 Derivation* derivation) {
  const auto& vpa = *view.vpa;
  const auto& name = history.name();
  const auto& policy = vpa.spec.policy_for(name);
  if (policy.off) return std::nullopt;
  const auto* const published = kube::find(vpa.recommendation(), name);
  const auto history_rules = rules.history_for(vpa.spec, name);
  const auto memory = history.memory().histogram(history_rules);
  const PerResource<const Histogram*> usage{&history.cpu(), &memory};
  if (usage.cpu->empty() && usage.memory->empty() && !published) return std::nullopt;

  kube::ContainerRecommendation entry{.container = name};
  for (const auto resource : all_resources) {
    const auto finisher = finisher_for(resource, name, containers, view, rules);
    if (!finisher) continue;
    const Trail trail{derivation, name, resource};
    if (trail && resource == Resource::memory) {
      note_bumps(history.memory(), trail);
      note_young_pods(history.memory(), history_rules, trail);
    }
    if (!usage[resource]->empty()) {
      finisher->fill(entry, estimate(history, *usage[resource], *finisher, view, trail), trail);
    } else if (published) {
      finisher->keep(entry, *published, trail);
    }
  }
  return entry;
}

}  // namespace

kube::Recommendation recommend(const WorkloadHistory& history, const VpaView& view,
                               const RecommenderRules& rules, Derivation* derivation) {
  kube::Recommendation recommendation;
  recommendation.reserve(static_cast<std::size_t>(std::ranges::distance(history)));
  for (const auto& container : history) {
    const auto containers = count_sized(container, history, *view.vpa);
    if (auto entry = recommend_container(container, containers, view, rules, derivation)) {
      recommendation.push_back(std::move(*entry));
    }
  }
  return recommendation;
}

bool is_warm(const ContainerHistory& history, const RecommenderRules& rules) {
  return history.span() >= warm_up_of(rules);
}

bool settle_adaptive(ContainerHistory& container, const WorkloadHistory& all, const VpaView& view,
                     const RecommenderRules& rules) {
  const auto finisher = [&,
                         containers = count_sized(container, all, *view.vpa)](Resource resource) {
    return finisher_for(resource, container.name(), containers, view, rules);
  };
  return container.adaptive()->settle({finisher(Resource::cpu), finisher(Resource::memory)},
                                      is_warm(container, rules));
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
