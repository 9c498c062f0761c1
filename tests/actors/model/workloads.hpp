#pragma once

#include "tests/actors/model/disruption_budgets.hpp"
#include "tests/actors/model/owner.hpp"

namespace plumb::model {

/// The workloads of a cluster, and what their users do to them. It runs the controllers after each
/// change.
class Workloads {
 public:
  Workloads(Timeline& time, Store& store, ApiServer& server);

  /// The result may be edited, to change how the workload behaves from then on.
  Workload& deploy(const Workload& workload);
  void create_vpa(const Workload& workload);
  /// Sets its VPA's `minAllowed`.
  void demand(Workload& workload, Size least);
  /// Stores the edits that belong in its spec or its PodDisruptionBudget's.
  void publish(const Workload& workload);

  /// Replaces a Deployment's ReplicaSets and all its pods at once.
  void roll_out(const Workload& workload);
  /// Deletes the Deployment, its ReplicaSets and its pods.
  void tear_down(const Workload& workload);
  void run_job(Workload& cron_job, Duration lasting);

  /// The container is killed for its memory, and starts again at once.
  void oom_kill(const std::string& pod) { pods_.oom_kill(pod); }

  Nodes& nodes() { return nodes_; }
  const Nodes& nodes() const { return nodes_; }
  Pods& kubelets() { return pods_; }
  const Pods& kubelets() const { return pods_; }
  /// A CronJob has none.
  Owner& owner_of(const Workload& workload) const { return *owners_.at(workload.name); }

  const std::map<std::string, Pod>& pods() const { return pods_.all(); }
  std::vector<std::string> pods_of(const Workload& workload) const;
  int available(const Workload& workload) const;
  /// Whether all its replicas are available at that size.
  bool runs_at(const Workload& workload, const Size& size) const;

 private:
  void on_change(const Stored& object);
  void reconcile_soon(const Workload& workload);
  void reconcile(const Workload& workload);
  void delete_owner(const Address& owner);
  void delete_replica_sets(const Workload& workload);

  Timeline& time_;
  Store& store_;
  Nodes nodes_;
  Pods pods_;
  DisruptionBudgets budgets_;
  std::map<std::string, Workload> workloads_;
  std::map<std::string, std::unique_ptr<Owner>> owners_;
  std::set<const Workload*> to_reconcile_;
  int last_job_ = 0;
};

/// The name of the workload that an object belongs to. Empty for any other object.
std::string workload_of(const Stored& object);

}  // namespace plumb::model
