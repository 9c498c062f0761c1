#include "cli/replay/score_sheet.hpp"

#include <nlohmann/json.hpp>

#include "cli/common/human.hpp"
#include "cli/common/table.hpp"

namespace plumb::cli {

ScoreLines lines_of(const Scores& scores) {
  return {{
      {"cpuReserved", "CPU reserved", scores.reserved.cpu, "x", 3},
      {"memoryReserved", "Memory reserved", scores.reserved.memory, "x", 3},
      {"cpuShortfallPercent", "CPU shortfall", scores.cpu_shortfall_percent, "%", 3},
      {"overrunDaysPercent", "Overrun days", scores.overrun_days_percent, "%", 2},
      {"resizesPerWeek", "Resizes a week", scores.resizes_per_week, "", 2},
      {"fleetCpuReserved", "Fleet CPU reserved", scores.fleet_reserved.cpu, "x", 3, true},
      {"fleetMemoryReserved", "Fleet memory reserved", scores.fleet_reserved.memory, "x", 3, true},
      {"fleetCpuShortfallPercent", "Fleet CPU shortfall", scores.fleet_cpu_shortfall_percent, "%",
       3, true},
      {"overrunSamplesPercent", "Overrun samples", scores.overrun_samples_percent, "%", 3, true},
  }};
}

std::string ratio_text(double value, double base) {
  return base > 0 ? fmt::format("{:.3f}", value / base) : "-";
}

std::string describe_extent(const Replay& replay, const Scores& scores) {
  const auto scored = static_cast<std::size_t>(scores.workloads);
  auto text = fmt::format("{} of {} scored, after a warm-up of {}.",
                          counted(static_cast<std::size_t>(scores.samples), "sample"),
                          counted(scored, "workload"), human(replay.rules().warm_up));
  if (scored < replay.workloads()) {
    text += fmt::format(" Skipped {} with no data after the warm-up.",
                        counted(replay.workloads() - scored, "workload"));
  }
  return text + " Lower is better.";
}

void print_scores(const Replay& replay, Console& console) {
  const auto scores = replay.scores();
  const bool compares = scores.size() > 1;
  const auto first = lines_of(scores.front());
  const auto last = lines_of(scores.back());
  std::vector<Table::Column> columns{{"SCORE"}};
  for (const auto estimator : replay.rules().estimators) {
    columns.push_back({std::string{name_of(estimator)}, Table::Align::right});
  }
  if (compares) columns.push_back({"ratio", Table::Align::right});

  Table table{std::move(columns)};
  for (std::size_t row = 0; row < first.size(); ++row) {
    if (first[row].is_guard && !first[row - 1].is_guard) {
      table.add({""});
      table.add({Span{"GUARD", Style::bold}});
    }
    Line line{first[row].label};
    for (const auto& each : scores) line.emplace_back(lines_of(each)[row].text());
    if (compares) {
      line.emplace_back(ratio_text(last[row].value, first[row].value),
                        last[row].value > first[row].value ? Style::warning : Style::good);
    }
    table.add(std::move(line));
  }
  table.print(console);
  console.line();
  console.line({Span{describe_extent(replay, scores.front()), Style::dim}});
}

void print_scores_as_json(const Replay& replay, Console& console) {
  nlohmann::ordered_json document;
  for (auto estimator = replay.rules().estimators.begin(); const auto& scores : replay.scores()) {
    auto& entry = document[std::string{name_of(*estimator++)}];
    for (const auto& line : lines_of(scores)) entry[std::string{line.key}] = line.value;
    entry["workloads"] = scores.workloads;
    entry["scoredSamples"] = scores.samples;
  }
  console.json(document);
}

}  // namespace plumb::cli
