#include "cli/common/csv.hpp"

#include <ostream>

#include "cli/report/formats.hpp"

namespace plumb::cli::report {
namespace {

using Cells = std::vector<std::string>;

Cells csv_headings() {
  Cells cells{"namespace", "kind",       "name",      "vpa",       "mode",
              "note",      "waste_rank", "risk_rank", "container", "pods"};
  for (const auto resource : all_resources) {
    for (const auto* const figure : {"request", "limit", "target", "median", "p95", "peak",
                                     "total_requested", "total_waste", "total_shortfall"}) {
      cells.push_back(fmt::format("{}_{}_{}", name_of(resource), figure,
                                  resource == Resource::cpu ? "millicores" : "bytes"));
    }
  }
  cells.insert(cells.end(), {"risk_score", "risks", "hpa_change", "hpa_change_freed_millicores"});
  return cells;
}

/// CSV has no place for a note about the report, and any row may be filtered out. So every row has
/// it.
std::string note_cell(const WorkloadSummary& workload, bool report_is_complete) {
  if (report_is_complete) return std::string{workload.note};
  return fmt::format("Incomplete report{}{}", workload.note.empty() ? "" : ". ", workload.note);
}

void add_figures(Cells& cells, const ResourceSummary& summary) {
  const auto add = [&](const std::optional<Amount>& amount) {
    cells.push_back(amount ? std::to_string(amount->value) : "");
  };
  add(summary.request);
  add(summary.limit);
  add(summary.target);
  if (summary.usage) {
    for (const auto used : {summary.usage->median, summary.usage->p95, summary.usage->peak})
      add(used);
  } else {
    cells.resize(cells.size() + 3);
  }
  add(summary.totals.requested);
  add(summary.totals.waste);
  add(summary.totals.shortfall);
}

void add_container(Cells& cells, const WorkloadSummary& workload,
                   const ContainerSummary& container) {
  cells.push_back(container.name.str());
  cells.push_back(std::to_string(container.pods));
  for (const auto resource : all_resources) add_figures(cells, container.resources[resource]);
  int score = 0;
  std::vector<std::string_view> reasons;
  for (const auto& risk : workload.risks) {
    if (risk.container != container.name) continue;
    score = std::max(score, risk.score());
    reasons.push_back(risk.reason());
  }
  cells.push_back(std::to_string(score));
  cells.push_back(fmt::to_string(fmt::join(reasons, " ")));
  // Only one row has it, so that the column can be summed.
  if (const auto& change = workload.hpa_change;
      change && &container == &workload.containers.front())
    cells.insert(cells.end(), {change->instruction(), std::to_string(change->freed.value)});
}

}  // namespace

void write_csv(const Report& report, std::ostream& out) {
  const auto headings = csv_headings();
  const auto write_row = [&](Cells cells) {
    cells.resize(headings.size());
    out << csv_row(cells);
  };
  write_row(headings);
  const auto risk_ranks = report.risk_ranks();
  const bool is_complete = report.is_complete();
  std::size_t waste_rank = 0;
  for (const auto& workload : report.ranking.workloads) {
    const auto risk_rank = risk_ranks[waste_rank++];
    const auto subject = subject_of(workload);
    const auto& key = workload.vpa->meta.key;
    const Cells common{key.ns.str(),
                       subject.kind.str(),
                       subject.name.str(),
                       key.name.str(),
                       std::string{name_of(workload.vpa->spec.mode())},
                       note_cell(workload, is_complete),
                       std::to_string(waste_rank),
                       risk_rank ? std::to_string(*risk_rank) : ""};
    if (workload.containers.empty()) write_row(common);
    for (const auto& container : workload.containers) {
      auto cells = common;
      add_container(cells, workload, container);
      write_row(std::move(cells));
    }
  }
}

}  // namespace plumb::cli::report
