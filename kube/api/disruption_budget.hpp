#pragma once

#include <memory>
#include <vector>

#include "kube/api/selector.hpp"

namespace plumb::kube {

/// A PodDisruptionBudget.
struct DisruptionBudget {
  Metadata meta;
  Selector selector;
  std::int64_t desired_healthy = 0;
  /// Zero while the status is about an earlier spec, since the API server then evicts nothing.
  std::int64_t disruptions_allowed = 0;
  /// Evicted, though they may not be terminating yet.
  std::vector<Name> disrupted_pods;
};

using DisruptionBudgetPtr = std::shared_ptr<const DisruptionBudget>;

/// Throws `DecodeError`.
DisruptionBudget decode_disruption_budget(const Json& object);

}  // namespace plumb::kube
