#include "sizing/pod/limit_removal.hpp"

namespace plumb::sizing {

std::vector<kube::ContainerChange> limits_to_remove(const kube::Pod& pod, const kube::VpaSpec& spec,
                                                    const PodFloors& floors,
                                                    const QuotaAccount& quotas) {
  std::vector<kube::ContainerChange> removals;
  if (spec.mode() == kube::UpdateMode::off) return removals;
  for (std::size_t index = 0; index < floors.size(); ++index) {
    const auto& container = pod.containers[index];
    const auto& policy = spec.policy_for(container.name);
    if (!spec.sizes(container) || container.is_injected || policy.off) continue;
    kube::ContainerChange removal{index};
    for (const auto resource : all_resources) {
      if (floors[index][resource].ruled.is_removed && !quotas.may_demand_limit(pod, resource))
        removal.resources.limits[resource] = container.spec.limits[resource];
    }
    if (removal.resources != kube::Requirements{}) removals.push_back(removal);
  }
  return removals;
}

}  // namespace plumb::sizing
