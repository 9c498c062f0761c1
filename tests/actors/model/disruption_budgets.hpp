#pragma once

#include "tests/actors/model/pods.hpp"

namespace plumb::model {

/// Stands for the disruption controller, and for the part of an eviction that obeys it. A
/// PodDisruptionBudget has the name of its workload.
class DisruptionBudgets {
 public:
  DisruptionBudgets(const Timeline& time, Store& store, ApiServer& server, const Pods& pods);

  /// Stores its spec, as after an edit. Both do nothing for a workload that has no budget.
  void publish(const Workload& workload);
  void reconcile(const Workload& workload);

 private:
  std::optional<kube::Response> charge(const Pod& pod, bool is_dry_run);

  const Timeline& time_;
  Store& store_;
  const Pods& pods_;
};

}  // namespace plumb::model
