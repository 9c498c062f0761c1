#include "cli/replay/score.hpp"

#include <cmath>

namespace plumb::cli {
namespace {

template <class Number>
double percent_of(Number part, Number whole) {
  return whole > 0 ? 100 * static_cast<double>(part) / static_cast<double>(whole) : 0;
}

}  // namespace

void Tally::add(const Reading& reading, std::int64_t day, const PerResource<Amount>& request,
                const PerResource<Amount>& floor) {
  const auto& used = reading.used;
  for (const auto resource : all_resources) {
    requested[resource] += static_cast<double>(request[resource].value);
    needed[resource] +=
        static_cast<double>(std::max({used[resource], floor[resource], Amount{1}}).value);
  }
  cpu_demand += static_cast<double>(used.cpu.value);
  if (used.cpu > request.cpu) cpu_unmet += static_cast<double>(used.cpu.value - request.cpu.value);
  ++samples;
  if (std::exchange(last_day, day) != day) ++days;
  if (used.memory <= request.memory) return;
  ++overrun_samples;
  if (std::exchange(last_overrun_day, day) != day) ++overrun_days;
}

Scores score(std::span<const Tally> tallies) {
  Scores scores;
  Tally fleet;
  PerResource<double> log_reserved;
  double weeks = 0;
  for (const auto& tally : tallies) {
    if (tally.samples == 0) continue;
    ++scores.workloads;
    for (const auto resource : all_resources) {
      log_reserved[resource] += std::log(tally.requested[resource] / tally.needed[resource]);
      fleet.requested[resource] += tally.requested[resource];
      fleet.needed[resource] += tally.needed[resource];
    }
    scores.cpu_shortfall_percent += percent_of(tally.cpu_unmet, tally.cpu_demand);
    fleet.cpu_demand += tally.cpu_demand;
    fleet.cpu_unmet += tally.cpu_unmet;
    fleet.samples += tally.samples;
    fleet.overrun_samples += tally.overrun_samples;
    fleet.days += tally.days;
    fleet.overrun_days += tally.overrun_days;
    fleet.resizes += tally.resizes;
    weeks += static_cast<double>(tally.samples) * to_seconds(tally.interval) / to_seconds(24h * 7);
  }
  if (scores.workloads == 0) return scores;

  const auto workloads = static_cast<double>(scores.workloads);
  for (const auto resource : all_resources) {
    scores.reserved[resource] = std::exp(log_reserved[resource] / workloads);
    scores.fleet_reserved[resource] = fleet.requested[resource] / fleet.needed[resource];
  }
  scores.cpu_shortfall_percent /= workloads;
  scores.overrun_days_percent = percent_of(fleet.overrun_days, fleet.days);
  scores.resizes_per_week = static_cast<double>(fleet.resizes) / weeks;
  scores.fleet_cpu_shortfall_percent = percent_of(fleet.cpu_unmet, fleet.cpu_demand);
  scores.overrun_samples_percent = percent_of(fleet.overrun_samples, fleet.samples);
  scores.samples = fleet.samples;
  return scores;
}

}  // namespace plumb::cli
