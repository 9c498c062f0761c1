#include "sizing/inventory/changed_targets.hpp"

namespace plumb::sizing {

void ChangedTargets::add(const kube::Vpa& vpa) {
  changes_[vpa.meta.key.name] = {vpa.meta.generation, vpa.recommendation()};
}

kube::VpaPtr ChangedTargets::without_earlier_recommendation(kube::VpaPtr vpa) {
  const auto change = changes_.find(vpa->meta.key.name);
  if (change == changes_.end()) return vpa;
  const auto& seen = vpa->status.observed_generation;
  const bool is_earlier = seen ? seen < change->second.generation
                               : vpa->recommendation() == change->second.recommendation;
  if (!is_earlier) {
    changes_.erase(change);
    return vpa;
  }
  auto without = *vpa;
  without.status.recommendation.reset();
  std::erase_if(without.status.conditions, [](const kube::Condition& condition) {
    return condition.type == "DecreaseRolledBack" || condition.type == "LowConfidence";
  });
  return std::make_shared<const kube::Vpa>(std::move(without));
}

}  // namespace plumb::sizing
