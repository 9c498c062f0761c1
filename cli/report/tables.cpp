#include "cli/common/human.hpp"
#include "cli/common/table.hpp"
#include "cli/report/formats.hpp"

namespace plumb::cli::report {
namespace {

constexpr auto right_aligned = Table::Align::right;

std::string workload_name(const sizing::WorkloadStanding& workload) {
  return fmt::format("{}", subject_of(workload));
}

Span idle_part(Resource resource, const PerResource<sizing::Balance>& balance) {
  return fmt::format("{} of {}", human(resource, balance[resource].waste),
                     human(resource, balance[resource].requested));
}

/// A ranking's heading. False if there is nothing to show under it.
bool begin_ranking(Console& console, std::string_view title, std::size_t count, std::size_t top) {
  const auto extent = count > top ? fmt::format("{} of {}; --top=0 shows all", top, count)
                                  : counted(count, "workload");
  console.line({{title, Style::bold}, {fmt::format(" ({})", extent), Style::dim}});
  return count > 0;
}

void print_waste(const sizing::Standings& standings, std::size_t top, Console& console) {
  const auto wasteful =
      static_cast<std::size_t>(std::ranges::count_if(standings.workloads, [](const auto& one) {
        return sizing::waste_in_cores(one.balance) > 0;
      }));
  if (!begin_ranking(console, "Most waste", wasteful, top)) return;
  Table table{{{"NAMESPACE"},
               {"WORKLOAD"},
               {"MODE"},
               {"PODS", right_aligned},
               {"IDLE CPU", right_aligned},
               {"IDLE MEMORY", right_aligned}}};
  for (const auto& one : std::span{standings.workloads}.first(std::min(top, wasteful))) {
    table.add({one.vpa->meta.key.ns, workload_name(one), name_of(one.vpa->spec.mode()),
               std::to_string(one.pods), idle_part(Resource::cpu, one.balance),
               idle_part(Resource::memory, one.balance)});
  }
  table.print(console);
}

void print_risk(const sizing::Standings& standings, std::size_t top, Console& console) {
  constexpr int grave_from = 70;
  const auto count = standings.by_risk.size();
  if (!begin_ranking(console, "Most risk", count, top)) return;
  Table table{{{"NAMESPACE"}, {"WORKLOAD"}, {"CONTAINER"}, {"SCORE", right_aligned}, {"RISK"}}};
  for (const auto position : std::span{standings.by_risk}.first(std::min(top, count))) {
    const auto& one = standings.workloads[position];
    const auto& risk = one.risks.front();
    const auto others = one.risks.size() - 1;
    table.add(
        {one.vpa->meta.key.ns,
         workload_name(one),
         risk.container,
         {std::to_string(risk.score()), risk.score() >= grave_from ? Style::bad : Style::warning},
         others == 0 ? risk.message() : fmt::format("{}, and {} more", risk.message(), others)});
  }
  table.print(console);
}

void print_unranked(const sizing::Standings& standings, std::size_t top, Console& console) {
  Table table{{{"NAMESPACE"}, {"VPA"}, {"WHY"}}};
  std::size_t count = 0;
  for (const auto& one : standings.workloads) {
    if (!one.note.empty() && ++count <= top)
      table.add({one.vpa->meta.key.ns, one.vpa->meta.key.name, one.note});
  }
  if (count == 0) return;
  console.line();
  begin_ranking(console, "Figures missing", count, top);
  table.print(console);
}

void print_namespaces(const sizing::Standings& standings, Console& console) {
  console.line({{"Totals", Style::bold}});
  Table table{{{"NAMESPACE"},
               {"WORKLOADS", right_aligned},
               {"AT RISK", right_aligned},
               {"IDLE CPU", right_aligned},
               {"IDLE MEMORY", right_aligned},
               {"CPU SHORT", right_aligned},
               {"MEMORY SHORT", right_aligned}}};
  const auto add = [&](Span name, const sizing::StandingTotals& totals) {
    table.add({std::move(name), std::to_string(totals.workloads), std::to_string(totals.at_risk),
               idle_part(Resource::cpu, totals.balance),
               idle_part(Resource::memory, totals.balance),
               human(Resource::cpu, totals.balance.cpu.shortfall),
               human(Resource::memory, totals.balance.memory.shortfall)});
  };
  for (const auto& [ns, totals] : standings.namespaces) add(ns, totals);
  if (standings.namespaces.size() > 1) add({"(all)", Style::bold}, standings.total);
  table.print(console);
}

}  // namespace

void print_tables(const Report& report, std::size_t top, Console& console) {
  if (report.standings.workloads.empty()) {
    console.line(
        {report.ns.empty()
             ? "There are no VPAs in the cluster."
             : fmt::format("There are no VPAs in the namespace {}; -A looks in all.", report.ns)});
    return;
  }
  print_waste(report.standings, top, console);
  console.line();
  print_risk(report.standings, top, console);
  print_unranked(report.standings, top, console);
  console.line();
  print_namespaces(report.standings, console);
}

}  // namespace plumb::cli::report
