#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/e2e/harness/scenario.hpp"

namespace plumb::e2e {

struct Case {
  std::string name;
  std::function<void(Scenario&)> play;
};

/// Tests that share one cluster, and the replicas of Plumb that serve them all.
struct Suite {
  std::string name;
  sandbox::SandboxOptions cluster;
  /// Runs before the replicas start.
  std::function<void(Stage&)> prepare;
  std::vector<ReplicaOptions> replicas;
  /// For cases that disturb the whole cluster. Otherwise all run at once.
  bool one_at_a_time = false;
  std::vector<Case> cases;

  void add(std::string case_name, std::function<void(Scenario&)> play) {
    cases.push_back({std::move(case_name), std::move(play)});
  }

  /// One case for each row of a table.
  template <class Row>
  void add_rows(const std::vector<Row>& rows, void (*play)(Scenario&, const Row&)) {
    for (const auto& row : rows) add(row.name, [row, play](Scenario& it) { play(it, row); });
  }
};

/// Makes a GoogleTest of each case, and runs those that the command line selects.
int run_suites(const std::vector<Suite>& suites);

inline const sandbox::Flags every_gate{
    {"feature-gates", "CPUStartupBoost=true,InPlace=true,PerVPAConfig=true"}};

}  // namespace plumb::e2e
