#include "cli/common/human.hpp"
#include "cli/common/table.hpp"
#include "cli/report/formats.hpp"

namespace plumb::cli::report {
namespace {

constexpr auto right_aligned = Table::Align::right;

std::string workload_name(const WorkloadSummary& workload) {
  return fmt::format("{}", subject_of(workload));
}

Span idle_part(Resource resource, const PerResource<RequestTotals>& totals) {
  return fmt::format("{} of {}", human(resource, totals[resource].waste),
                     human(resource, totals[resource].requested));
}

/// A ranking's heading. False if there is nothing to show under it.
bool begin_ranking(Console& console, std::string_view title, std::size_t count, std::size_t top) {
  const auto extent = count > top ? fmt::format("{} of {}; --top=0 shows all", top, count)
                                  : counted(count, "workload");
  console.line({{title, Style::bold}, {fmt::format(" ({})", extent), Style::dim}});
  return count > 0;
}

void print_waste(const Ranking& ranking, std::size_t top, Console& console) {
  const auto wasteful = static_cast<std::size_t>(std::ranges::count_if(
      ranking.workloads, [](const auto& one) { return waste_in_cores(one.totals) > 0; }));
  if (!begin_ranking(console, "Most waste", wasteful, top)) return;
  Table table{{{"NAMESPACE"},
               {"WORKLOAD"},
               {"MODE"},
               {"PODS", right_aligned},
               {"IDLE CPU", right_aligned},
               {"IDLE MEMORY", right_aligned}}};
  for (const auto& one : std::span{ranking.workloads}.first(std::min(top, wasteful))) {
    table.add({one.vpa->meta.key.ns, workload_name(one), name_of(one.vpa->spec.mode()),
               std::to_string(one.pods), idle_part(Resource::cpu, one.totals),
               idle_part(Resource::memory, one.totals)});
  }
  table.print(console);
}

void print_risk(const Ranking& ranking, std::size_t top, Console& console) {
  constexpr int high_from = 70;
  const auto count = ranking.by_risk.size();
  if (!begin_ranking(console, "Most risk", count, top)) return;
  Table table{{{"NAMESPACE"}, {"WORKLOAD"}, {"CONTAINER"}, {"SCORE", right_aligned}, {"RISK"}}};
  for (const auto position : std::span{ranking.by_risk}.first(std::min(top, count))) {
    const auto& one = ranking.workloads[position];
    const auto& risk = one.risks.front();
    const auto others = one.risks.size() - 1;
    table.add(
        {one.vpa->meta.key.ns,
         workload_name(one),
         risk.container,
         {std::to_string(risk.score()), risk.score() >= high_from ? Style::bad : Style::warning},
         others == 0 ? risk.message() : fmt::format("{}, and {} more", risk.message(), others)});
  }
  table.print(console);
}

void print_hpa_changes(const Ranking& ranking, std::size_t top, Console& console) {
  std::vector<const WorkloadSummary*> busy;
  for (const auto& one : ranking.workloads) {
    if (one.hpa_change) busy.push_back(&one);
  }
  if (busy.empty()) return;
  std::ranges::stable_sort(busy, std::greater{},
                           [](const auto* one) { return one->hpa_change->freed; });
  console.line();
  begin_ranking(console, "CPU that a change to an HPA would free", busy.size(), top);
  for (const auto* const one : std::span{busy}.first(std::min(top, busy.size()))) {
    const auto& change = *one->hpa_change;
    console.print("{} {}: {} of {}", one->vpa->meta.key.ns, workload_name(*one),
                  human(Resource::cpu, change.freed), human(Resource::cpu, change.requested));
    print_hanging(console, {"  "}, change.instruction());
  }
}

void print_unranked(const Ranking& ranking, std::size_t top, Console& console) {
  Table table{{{"NAMESPACE"}, {"VPA"}, {"WHY"}}};
  std::size_t count = 0;
  for (const auto& one : ranking.workloads) {
    if (!one.note.empty() && ++count <= top)
      table.add({one.vpa->meta.key.ns, one.vpa->meta.key.name, one.note});
  }
  if (count == 0) return;
  console.line();
  begin_ranking(console, "Figures missing", count, top);
  table.print(console);
}

void print_namespaces(const Ranking& ranking, Console& console) {
  console.line({{"Totals", Style::bold}});
  Table table{{{"NAMESPACE"},
               {"WORKLOADS", right_aligned},
               {"AT RISK", right_aligned},
               {"IDLE CPU", right_aligned},
               {"IDLE MEMORY", right_aligned},
               {"CPU SHORT", right_aligned},
               {"MEMORY SHORT", right_aligned}}};
  const auto add = [&](Span name, const GroupSummary& group) {
    table.add({std::move(name), std::to_string(group.workloads), std::to_string(group.at_risk),
               idle_part(Resource::cpu, group.totals), idle_part(Resource::memory, group.totals),
               human(Resource::cpu, group.totals.cpu.shortfall),
               human(Resource::memory, group.totals.memory.shortfall)});
  };
  for (const auto& [ns, group] : ranking.namespaces) add(ns, group);
  if (ranking.namespaces.size() > 1) add({"(all)", Style::bold}, ranking.total);
  table.print(console);
}

}  // namespace

void print_tables(const Report& report, std::size_t top, Console& console) {
  if (report.ranking.workloads.empty()) {
    console.line(
        {report.ns.empty()
             ? "There are no VPAs in the cluster."
             : fmt::format("There are no VPAs in the namespace {}; -A looks in all.", report.ns)});
    return;
  }
  print_waste(report.ranking, top, console);
  console.line();
  print_risk(report.ranking, top, console);
  print_hpa_changes(report.ranking, top, console);
  print_unranked(report.ranking, top, console);
  console.line();
  print_namespaces(report.ranking, console);
}

}  // namespace plumb::cli::report
