#pragma once

#include "cli/report/summary.hpp"

// The workloads in order, and their totals.
namespace plumb::cli::report {

struct GroupSummary {
  std::int64_t workloads = 0;
  std::int64_t at_risk = 0;
  /// Those of `workloads` that add nothing to the savings, because they have too little history.
  std::int64_t lacking_history = 0;
  /// Not among `workloads`.
  std::int64_t uncovered = 0;
  std::int64_t pods = 0;
  PerResource<RequestTotals> totals;
  Savings savings;

  void add(const WorkloadSummary& workload);
};

using Groups = std::vector<std::pair<std::string, GroupSummary>>;

struct Ranking {
  /// Both are sorted by waste, the highest first.
  std::vector<WorkloadSummary> workloads;
  Groups namespaces;
  /// By the value of `--by`, and sorted by savings.
  Groups groups;
  /// The positions in `workloads` of those at risk, the highest score first.
  std::vector<std::size_t> by_risk;
  /// By namespace, kind and name.
  std::vector<Uncovered> uncovered;
  GroupSummary total;
};

/// A pod that several VPAs match counts once: under the one that controls it, else under the oldest
/// with a recommendation.
Ranking rank_workloads(std::vector<Subject> subjects, std::vector<Uncovered> uncovered,
                       const Prices& prices, Time now);

}  // namespace plumb::cli::report
