#include "cli/replay/score_sheet.hpp"

#include <nlohmann/json.hpp>

#include "cli/common/human.hpp"
#include "cli/common/table.hpp"

namespace plumb::cli {

ScoreLines lines_of(const Scores& scores) {
  const auto known_for = [&](Resource resource) {
    return [is_known = scores.counts[resource].samples > 0](double value) {
      return is_known ? std::optional{value} : std::nullopt;
    };
  };
  const auto of_cpu = known_for(Resource::cpu);
  const auto of_memory = known_for(Resource::memory);
  return {{
      {"cpuReserved", "CPU reserved", of_cpu(scores.reserved.cpu), "x", 3},
      {"memoryReserved", "Memory reserved", of_memory(scores.reserved.memory), "x", 3},
      {"cpuShortfallPercent", "CPU shortfall", of_cpu(scores.cpu_shortfall_percent), "%", 3},
      {"overrunDaysPercent", "Overrun days", of_memory(scores.overrun_days_percent), "%", 2},
      {"resizesPerWeek", "Resizes a week", scores.resizes_per_week, "", 2},
      {"fleetCpuReserved", "Fleet CPU reserved", of_cpu(scores.fleet_reserved.cpu), "x", 3, true},
      {"fleetMemoryReserved", "Fleet memory reserved", of_memory(scores.fleet_reserved.memory), "x",
       3, true},
      {"fleetCpuShortfallPercent", "Fleet CPU shortfall",
       of_cpu(scores.fleet_cpu_shortfall_percent), "%", 3, true},
      {"overrunSamplesPercent", "Overrun samples", of_memory(scores.overrun_samples_percent), "%",
       3, true},
  }};
}

std::string ratio_text(std::optional<double> value, std::optional<double> base) {
  return value && base && *base > 0 ? fmt::format("{:.3f}", *value / *base) : "-";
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
  if (replay.rules().decreases) text += " The rules for decreases are included.";
  return text + " Lower is better.";
}

std::string describe_coverage(const std::optional<Scores>& actual, const Scores& estimated) {
  if (!actual || actual->counts == estimated.counts) return {};
  const auto extent = [](const ScoredCounts& counts) {
    return fmt::format("{} of {}", counted(static_cast<std::size_t>(counts.samples), "sample"),
                       counted(static_cast<std::size_t>(counts.workloads), "workload"));
  };
  const auto& [cpu, memory] = actual->counts;
  return fmt::format(
      "The actual requests cover only {}. The estimators cover {}, so the scores are not of the "
      "same usage.",
      cpu == memory ? extent(cpu)
                    : fmt::format("{} for CPU, and {} for memory", extent(cpu), extent(memory)),
      extent({estimated.workloads, estimated.samples}));
}

void print_scores(const Replay& replay, Console& console) {
  const auto scores = replay.scores();
  const auto actual = replay.actual_scores();
  const bool compares = scores.size() > 1;
  const auto first = lines_of(scores.front());
  const auto last = lines_of(scores.back());
  std::vector<Table::Column> columns{{"SCORE"}};
  for (const auto estimator : replay.rules().estimators) {
    columns.push_back({std::string{name_of(estimator)}, Table::Align::right});
  }
  if (compares) columns.push_back({"ratio", Table::Align::right});
  if (actual) columns.push_back({std::string{actual_column}, Table::Align::right});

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
    if (actual) line.emplace_back(lines_of(*actual)[row].text());
    table.add(std::move(line));
  }
  table.print(console);
  console.line();
  console.line({Span{describe_extent(replay, scores.front()), Style::dim}});
  if (auto coverage = describe_coverage(actual, scores.front()); !coverage.empty())
    console.line({Span{std::move(coverage), Style::warning}});
}

void print_scores_as_json(const Replay& replay, Console& console) {
  nlohmann::ordered_json document;
  const auto add = [&](std::string_view name, const Scores& scores) -> nlohmann::ordered_json& {
    auto& entry = document[std::string{name}];
    for (const auto& line : lines_of(scores))
      entry[std::string{line.key}] = line.value ? nlohmann::ordered_json(*line.value) : nullptr;
    entry["workloads"] = scores.workloads;
    entry["scoredSamples"] = scores.samples;
    return entry;
  };
  for (auto estimator = replay.rules().estimators.begin(); const auto& scores : replay.scores())
    add(name_of(*estimator++), scores);
  if (const auto actual = replay.actual_scores()) {
    auto& entry = add(actual_column, *actual);
    for (const auto resource : all_resources) {
      entry[fmt::format("{}Workloads", name_of(resource))] = actual->counts[resource].workloads;
      entry[fmt::format("{}Samples", name_of(resource))] = actual->counts[resource].samples;
    }
  }
  console.json(document);
}

}  // namespace plumb::cli
