#pragma once

#include "config/settings.hpp"
#include "tests/actors/model/workloads.hpp"

namespace plumb::model {

/// Judges each eviction and resize by the model's own truth: that the owner makes the same pod
/// again, that a node takes it, that the workload stays as available as its owner and its
/// PodDisruptionBudget demand, and that the rate limit holds.
///
/// It excuses a change by somebody else that had not reached the sender when the request left. It
/// excuses nothing that Plumb did itself, under whichever leader.
class DisruptionReferee {
 public:
  DisruptionReferee(const Timeline& time, const Workloads& workloads, const Settings& settings)
      : time_(time), workloads_(workloads), settings_(settings) {}

  /// A write by anybody but Plumb.
  void witness(const Revision& revision);

  /// What is wrong with it, each after the pod's name. The victim is as it was before the call.
  /// One whose trial is rolled back counts as an OOM victim, and needs no permit.
  std::vector<std::string> judge(const Call& call, const Pod& victim, bool is_rolled_back);

 private:
  /// A pod has ceased to be Ready, or has been deleted while it was.
  struct Loss {
    std::uint64_t version = 0;
    Time at;
  };

  struct History {
    /// The version of the latest change, by plural.
    std::map<std::string, std::uint64_t, std::less<>> changed;
    std::vector<Loss> losses;
    /// When a pod was last disrupted for having been unready too long.
    std::optional<Time> starved_pod_went;
  };

  /// Empty if nothing is wrong.
  using Fault = std::string;

  Fault judge_tolerance(const Call& call, const Pod& victim, bool stops_it);
  Fault judge_budget(const Call& call, const Pod& victim);
  Fault judge_unready(const Call& call, const Pod& victim);
  Fault judge_order(const Call& call, const Pod& victim);
  Fault judge_revision(const Call& call, const Pod& victim);
  Fault judge_release(const Call& call, const Pod& victim);
  Fault judge_node(const Call& call, const Pod& victim);
  Fault judge_rate(const Call& call);

  bool missed(const Call& call, const Workload& workload, const kube::Kind& kind);
  bool missed_owners(const Call& call, const Workload& workload);
  bool missed(const Call& call, const Pod& pod);
  /// Those since `also_since` count as missed too.
  int missed_losses(const Call& call, const Workload& workload, Time also_since = Time::max());

  const Timeline& time_;
  const Workloads& workloads_;
  const Settings& settings_;
  /// By workload.
  std::map<std::string, History> histories_;
  /// The version at which each pod was created, or its readiness last changed.
  std::map<std::string, std::uint64_t> pods_changed_;
  /// When the requests left, by subresource.
  std::map<std::string, std::multiset<Time>> sent_;
};

}  // namespace plumb::model
