#pragma once

#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "tests/e2e/harness/scenario.hpp"

namespace plumb::chaos {

/// Follows a namespace from outside Plumb, and prints each violation once. Safe between threads.
class Referee {
 public:
  /// Every workload must have all its pods Ready.
  Referee(const e2e::Scenario& scenario, std::vector<e2e::Workload> workloads);

  void note(const std::string& violation);
  std::size_t violations() const;

  /// Call before a replica's log goes away.
  void read_log(const sandbox::Replica& replica);

 private:
  void check_budgets();
  void check_recommendations(const sandbox::Document& vpas);
  void check_history(const sandbox::Document& checkpoints);
  void poll(const kube::Kind& kind, void (Referee::*check)(const sandbox::Document&));

  const e2e::Scenario& scenario_;
  std::vector<e2e::Workload> workloads_;
  mutable std::mutex mutex_;
  std::set<std::string> violations_;

  /// These two belong to the polling thread.
  std::set<std::string> recommended_;
  std::map<std::string, sandbox::Document> histories_;

  sandbox::PodMirror::Subscription subscription_;
  std::jthread poller_;
};

}  // namespace plumb::chaos
