#include "sizing/estimators/finish.hpp"

#include <algorithm>

#include "sizing/base/amounts.hpp"

namespace plumb::sizing {
namespace {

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

}  // namespace

Amount floor_per_container(Resource resource, std::ptrdiff_t containers,
                           const RecommenderRules& rules) {
  const auto per_pod = resource == Resource::cpu
                           ? from_units(resource, rules.pod_min_millicores * 0.001)
                           : truncated(rules.pod_min_mebibytes * 1024 * 1024);
  return times(per_pod, 1.0 / static_cast<double>(containers));
}

kube::Quantity Finisher::uncapped(Amount amount, const Trail& trail) const {
  if (trail && amount < floor) {
    trail.add("podMinimum",
              fmt::format("raised to {}, this container's share of the least for a pod",
                          trail.show(floor)),
              floor);
  }
  const auto least = std::max(amount, floor);
  amount = rounded_up(least, rules.round_up_to[resource]);
  if (resource == Resource::memory && rules.humanize_memory) amount = humanized(amount);
  if (resource == Resource::cpu && whole_cpus) amount = rounded_up(amount, {1000});
  if (trail && amount != least) {
    trail.add("rounding", fmt::format("rounded up to {}", trail.show(amount)), amount);
  }
  return kube::quantity_of(resource, amount);
}

std::optional<kube::Quantity> Finisher::capped(std::optional<kube::Quantity> figure,
                                               const Trail& trail) const {
  if (!figure) return figure;
  const auto move_to = [&](const kube::Quantity& bound, std::string_view kind,
                           std::string_view how) {
    figure = bound;
    if (trail) trail.add(kind, fmt::format("{}, {}", how, bound), kube::amount_of(resource, bound));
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

void Finisher::fill(kube::ContainerRecommendation& entry, const Estimate& estimate,
                    const Trail& trail) const {
  entry.uncapped_target[resource] = uncapped(estimate.target, trail);
  entry.target[resource] = capped(entry.uncapped_target[resource], trail);
  entry.lower_bound[resource] = capped(uncapped(estimate.lower));
  entry.upper_bound[resource] = capped(uncapped(estimate.upper));
}

void Finisher::keep(kube::ContainerRecommendation& entry, const kube::ContainerRecommendation& old,
                    const Trail& trail) const {
  if (trail && old.target[resource]) {
    trail.add("kept", "there is no usage to go by, so what the status says is kept",
              kube::amount_in(old.target, resource));
  }
  entry.uncapped_target[resource] = old.uncapped_target[resource];
  entry.target[resource] = capped(old.target[resource], trail);
  entry.lower_bound[resource] = capped(old.lower_bound[resource]);
  entry.upper_bound[resource] = capped(old.upper_bound[resource]);
}

}  // namespace plumb::sizing
