#include "sizing/history/recommend.hpp"

#include <algorithm>

#include "sizing/history/amounts.hpp"

namespace plumb::sizing {
namespace {

using kube::Quantity;

struct Estimate {
  Amount target;
  Amount lower;
  Amount upper;
};

/// Percentiles with a margin. The bounds are wider the less history there is.
Estimate estimate(const Histogram& usage, Resource resource, double confidence,
                  const RecommenderRules& rules) {
  const auto with_margin = [&](const PerResource<double>& percentile) {
    const auto base = usage.percentile(percentile[resource]);
    return plus(base, times(base, rules.margin));
  };
  const double doubt = 1 + 0.001 / confidence;
  return {.target = with_margin(rules.target_percentile),
          .lower = times(with_margin(rules.lower_percentile), 1 / (doubt * doubt)),
          .upper = times(with_margin(rules.upper_percentile), 1 + 1 / confidence)};
}

Amount floor_per_container(Resource resource, std::ptrdiff_t containers,
                           const RecommenderRules& rules) {
  const auto per_pod = resource == Resource::cpu
                           ? from_units(resource, rules.pod_min_millicores * 0.001)
                           : truncated(rules.pod_min_mebibytes * 1024 * 1024);
  return times(per_pod, 1.0 / static_cast<double>(containers));
}

Amount rounded_up(Amount amount, Amount step) {
  return {(amount.value + step.value - 1) / step.value * step.value};
}

/// Up to a hundredth of the largest binary unit that fits, and then to a whole byte.
Amount humanized(Amount bytes) {
  std::int64_t unit = 1;
  while (unit < (std::int64_t{1} << 40) && unit * 1024 <= bytes.value) unit *= 1024;
  const auto hundredths = rounded_up({bytes.value * 100}, {unit});
  return {(hundredths.value + 99) / 100};
}

bool wants_whole_cpus(const kube::Vpa& vpa, const Name& container, const RecommenderRules& rules) {
  if (!rules.whole_cpus_on_request) return false;
  const auto key = fmt::format("{}{}_integerCPU", kube::post_processor_prefix, container);
  return vpa.annotations.find(key) == "true";
}

/// Turns one resource's estimates into published figures.
struct Finisher {
  Resource resource;
  Amount floor;
  bool whole_cpus;
  const kube::ContainerPolicy& policy;
  const RecommenderRules& rules;

  Quantity uncapped(Amount amount) const {
    amount = rounded_up(std::max(amount, floor), rules.round_up_to[resource]);
    if (resource == Resource::memory && rules.humanize_memory) amount = humanized(amount);
    if (resource == Resource::cpu && whole_cpus) amount = rounded_up(amount, {1000});
    return kube::quantity_of(resource, amount);
  }

  /// The maximum wins a conflict. A bound of zero is none, and still overrides the global one.
  std::optional<Quantity> capped(std::optional<Quantity> figure) const {
    if (!figure) return figure;
    const auto& least = policy.min_allowed[resource];
    const auto& stated_most = policy.max_allowed[resource];
    const auto& most = stated_most ? stated_most : rules.max_allowed[resource];
    if (least > figure) figure = least;
    if (most > Quantity{} && most < figure) figure = most;
    return figure;
  }

  void fill(kube::ContainerRecommendation& entry, const Estimate& estimate) const {
    entry.uncapped_target[resource] = uncapped(estimate.target);
    entry.target[resource] = capped(entry.uncapped_target[resource]);
    entry.lower_bound[resource] = capped(uncapped(estimate.lower));
    entry.upper_bound[resource] = capped(uncapped(estimate.upper));
  }

  void keep(kube::ContainerRecommendation& entry, const kube::ContainerRecommendation& old) const {
    entry.uncapped_target[resource] = old.uncapped_target[resource];
    entry.target[resource] = capped(old.target[resource]);
    entry.lower_bound[resource] = capped(old.lower_bound[resource]);
    entry.upper_bound[resource] = capped(old.upper_bound[resource]);
  }
};

std::optional<kube::ContainerRecommendation> recommend_container(const ContainerHistory& history,
                                                                 std::ptrdiff_t containers,
                                                                 const kube::Vpa& vpa,
                                                                 const RecommenderRules& rules) {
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
    if (!usage[resource]->empty()) {
      const double confidence = history.confidence(rules.confidence_interval[resource]);
      finisher.fill(entry, estimate(*usage[resource], resource, confidence, rules));
    } else if (published) {
      finisher.keep(entry, *published);
    }
  }
  return entry;
}

}  // namespace

kube::Recommendation recommend(const WorkloadHistory& history, const kube::Vpa& vpa,
                               const RecommenderRules& rules) {
  const auto containers = std::ranges::count_if(history, [&](const ContainerHistory& container) {
    return !vpa.spec.policy_for(container.name()).off;
  });
  kube::Recommendation recommendation;
  recommendation.reserve(static_cast<std::size_t>(containers));
  for (const auto& container : history) {
    if (auto entry = recommend_container(container, containers, vpa, rules)) {
      recommendation.push_back(std::move(*entry));
    }
  }
  return recommendation;
}

void raise_memory_target(kube::ContainerRecommendation& entry, Amount least, const kube::Vpa& vpa,
                         const RecommenderRules& rules) {
  const Finisher finisher{Resource::memory, {}, false, vpa.spec.policy_for(entry.container), rules};
  const auto floor = finisher.uncapped(least);
  if (!entry.target.memory || floor <= entry.uncapped_target.memory) return;
  entry.uncapped_target.memory = floor;
  entry.target.memory = finisher.capped(floor);
  entry.upper_bound.memory = std::max(entry.upper_bound.memory, entry.target.memory);
}

}  // namespace plumb::sizing
