#include "cli/common/csv.hpp"

#include <ostream>

#include "cli/report/formats.hpp"

namespace plumb::cli::report {
namespace {

using Cells = std::vector<std::string>;

/// The columns from `group` on, which a row without a container has too.
constexpr std::array last_columns{"group", "source", "history_hours", "enough_history", "notices"};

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
  cells.insert(cells.end(),
               {"risk_score", "risks", "hpa_change", "hpa_change_freed_millicores",
                "monthly_savings", "cpu_total_released_millicores", "memory_total_released_bytes"});
  cells.insert(cells.end(), last_columns.begin(), last_columns.end());
  return cells;
}

/// CSV has no place for a note about the report, and any row may be filtered out. So every row has
/// it.
std::string note_cell(std::string_view note, bool report_is_complete) {
  if (report_is_complete) return std::string{note};
  return fmt::format("Incomplete report{}{}", note.empty() ? "" : ". ", note);
}

Cells last_cells(const WorkloadSummary& workload) {
  return {
      workload.subject.group, std::string{source_of(workload)},
      fmt::to_string(history_in_hours(workload)), fmt::to_string(workload.has_enough_history),
      fmt::to_string(fmt::join(workload.notices | std::views::transform(&Notice::reason), " "))};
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
  const auto& change = workload.hpa_change;
  const bool has_change = change && &container == &workload.containers.front();
  cells.push_back(has_change ? change->instruction() : "");
  cells.push_back(has_change ? std::to_string(change->freed.value) : "");
  cells.push_back(fmt::format("{:.2f}", container.savings.net().rounded()));
  for (const auto resource : all_resources)
    cells.push_back(std::to_string(container.resources[resource].totals.released.value));
}

}  // namespace

void write_csv(const Report& report, std::ostream& out) {
  const auto headings = csv_headings();
  const auto write_row = [&](Cells cells, Cells last) {
    cells.resize(headings.size() - last_columns.size());
    last.resize(last_columns.size());
    cells.insert(cells.end(), last.begin(), last.end());
    out << csv_row(cells);
  };
  out << csv_row(headings);
  const auto risk_ranks = report.risk_ranks();
  const bool is_complete = report.is_complete();
  std::size_t waste_rank = 0;
  for (const auto& workload : report.ranking.workloads) {
    const auto risk_rank = risk_ranks[waste_rank++];
    const auto ref = workload.ref();
    const Cells common{workload.ns().str(),
                       ref.kind.str(),
                       ref.name.str(),
                       std::string{workload.vpa_name()},
                       std::string{workload.mode()},
                       note_cell(workload.note, is_complete),
                       std::to_string(waste_rank),
                       risk_rank ? std::to_string(*risk_rank) : ""};
    if (workload.containers.empty()) write_row(common, last_cells(workload));
    for (const auto& container : workload.containers) {
      auto cells = common;
      add_container(cells, workload, container);
      write_row(std::move(cells), last_cells(workload));
    }
  }
  for (const auto& one : report.ranking.uncovered) {
    write_row({one.ns.str(), one.workload.kind.str(), one.workload.name.str(), "", "",
               note_cell(fmt::format("Not covered: {}", one.reason), is_complete)},
              {one.group});
  }
}

}  // namespace plumb::cli::report
