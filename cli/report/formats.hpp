#pragma once

#include "cli/common/snapshot.hpp"
#include "cli/report/ranking.hpp"

namespace plumb::cli::report {

struct Report {
  /// Empty for the whole cluster.
  Name ns;
  Time time;
  Ranking ranking;
  std::vector<Gap> gaps;

  bool is_complete() const { return is_complete_despite(gaps); }

  /// For each workload, its place by risk from 1, if it is at risk.
  std::vector<std::optional<std::size_t>> risk_ranks() const;
};

/// The VPA's target, or the VPA itself if it has none.
kube::ObjectRef subject_of(const WorkloadSummary& workload);

/// Each ranking stops after `top` workloads.
void print_tables(const Report& report, std::size_t top, Console& console);

enum class Histograms : bool { left_out, included };

nlohmann::ordered_json document_of(const Report& report, Histograms histograms);

/// A row for each container.
void write_csv(const Report& report, std::ostream& out);

void write_page(const Report& report, std::ostream& out);

}  // namespace plumb::cli::report
