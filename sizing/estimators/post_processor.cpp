#include "sizing/estimators/post_processor.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {
namespace {

/// Up to a hundredth of the largest binary unit that fits, and then to a whole byte.
Amount humanized(Amount bytes) {
  std::int64_t unit = 1;
  while (unit < (std::int64_t{1} << 40) && unit * 1024 <= bytes.value) unit *= 1024;
  const auto hundredths = rounded_up({bytes.value * 100}, {unit});
  return {(hundredths.value + 99) / 100};
}

}  // namespace

Amount floor_per_container(Resource resource, std::ptrdiff_t containers,
                           const RecommenderRules& rules) {
  const auto per_pod = resource == Resource::cpu
                           ? from_units(resource, rules.pod_min_millicores * 0.001)
                           : truncated(rules.pod_min_mebibytes * 1024 * 1024);
  return times(per_pod, 1.0 / static_cast<double>(containers));
}

void remove_resource(kube::ContainerRecommendation& entry, Resource resource) {
  for (auto* list : {&entry.target, &entry.lower_bound, &entry.upper_bound, &entry.uncapped_target})
    (*list)[resource].reset();
}

kube::Quantity PostProcessor::uncapped(Amount amount, const StepRecorder& recorder) const {
  if (recorder && amount < floor) {
    recorder.add("podMinimum",
                 fmt::format("raised to {}, this container's share of the minimum for a pod",
                             recorder.show(floor)),
                 floor);
  }
  const auto least = std::max(amount, floor);
  amount = rounded_up(least, rules.round_up_to[resource]);
  if (resource == Resource::memory && rules.humanize_memory) amount = humanized(amount);
  amount = rounded_up(amount, step);
  if (recorder && amount != least) {
    recorder.add("rounding", fmt::format("rounded up to {}", recorder.show(amount)), amount);
  }
  return kube::quantity_of(resource, amount);
}

std::optional<kube::Quantity> PostProcessor::capped(std::optional<kube::Quantity> figure,
                                                    const StepRecorder& recorder) const {
  if (!figure) return figure;
  const auto move_to = [&](const kube::Quantity& bound, std::string_view kind,
                           std::string_view how) {
    figure = bound;
    if (recorder)
      recorder.add(kind, fmt::format("{}, {}", how, bound), kube::amount_of(resource, bound));
  };
  const auto& least = policy.min_allowed[resource];
  const auto& stated_most = policy.max_allowed[resource];
  const auto& most = stated_most ? stated_most : rules.max_allowed[resource];
  if (least > figure) move_to(*least, "minAllowed", "raised to the policy's minAllowed");
  if (most > kube::Quantity{} && most < figure) {
    if (stated_most) {
      move_to(*most, "maxAllowed", "lowered to the policy's maxAllowed");
    } else {
      move_to(*most, "globalMaximum", "lowered to the recommender's maximum for any container");
    }
  }
  return figure;
}

void PostProcessor::fill(kube::ContainerRecommendation& entry, const Estimate& estimate,
                         const StepRecorder& recorder) const {
  entry.uncapped_target[resource] = uncapped(estimate.target, recorder);
  entry.target[resource] = capped(entry.uncapped_target[resource], recorder);
  entry.lower_bound[resource] = capped(uncapped(estimate.lower));
  entry.upper_bound[resource] = capped(uncapped(estimate.upper));
}

void PostProcessor::keep(kube::ContainerRecommendation& entry,
                         const kube::ContainerRecommendation& old,
                         const StepRecorder& recorder) const {
  if (recorder && old.target[resource]) {
    recorder.add("kept", "the target is taken from the status",
                 kube::amount_in(old.target, resource));
  }
  entry.uncapped_target[resource] = old.uncapped_target[resource];
  entry.target[resource] = capped(old.target[resource], recorder);
  entry.lower_bound[resource] = capped(old.lower_bound[resource]);
  entry.upper_bound[resource] = capped(old.upper_bound[resource]);
}

}  // namespace plumb::sizing
