#pragma once

#include "cli/common/fleet.hpp"
#include "cli/report/ranking.hpp"

namespace plumb::cli::report {

struct Report {
  std::string cluster;
  /// Empty for the whole cluster.
  Name ns;
  /// The value of `--by`.
  std::string grouped_by;
  Time time;
  bool has_prometheus = false;
  Prices prices;
  Ranking ranking;
  std::optional<NodeFill> nodes;
  std::vector<Gap> gaps;

  bool is_complete() const { return is_complete_despite(gaps); }

  /// For each workload, its place by risk from 1, if it is at risk.
  std::vector<std::optional<std::size_t>> risk_ranks() const;

  /// The first and the last sample of any workload. Nothing without samples.
  std::optional<std::pair<Time, Time>> period() const;
  /// Whether Plumb has changed any pod, or may.
  bool shows_released() const;
};

/// What a reader must know about the savings, a sentence or two each.
std::vector<std::string> remarks_on(const Report& report);

/// `prometheus` or `vpa`
std::string_view source_of(const WorkloadSummary& workload);
/// For a workload that `lacks_history`.
std::string why_history_is_short(const WorkloadSummary& workload);
/// Rounded down to tenths.
double history_in_hours(const WorkloadSummary& workload);

/// Each list stops after `top` workloads.
void print_tables(const Report& report, std::size_t top, Console& console);

enum class Histograms : bool { left_out, included };

nlohmann::ordered_json document_of(const Report& report, Histograms histograms);

/// A row for each container.
void write_csv(const Report& report, std::ostream& out);

void write_page(const Report& report, std::ostream& out);

}  // namespace plumb::cli::report
