#include "kube/api/disruption_budget.hpp"

#include "kube/base/json.hpp"

namespace plumb::kube {

DisruptionBudget decode_disruption_budget(const Json& object) {
  const auto status = object["status"];
  DisruptionBudget budget{.meta = decode_metadata(object["metadata"]),
                          .selector = decode_selector(object["spec"]["selector"]),
                          .desired_healthy = status["desiredHealthy"].integer().value_or(0)};
  if (status["observedGeneration"].integer().value_or(0) >= budget.meta.generation)
    budget.disruptions_allowed = status["disruptionsAllowed"].integer().value_or(0);
  for (const auto pod : status["disruptedPods"].fields())
    budget.disrupted_pods.emplace_back(pod.key());
  return budget;
}

}  // namespace plumb::kube
