#include "cli/replay/score.hpp"

#include <cmath>

namespace plumb::cli {
namespace {

template <class Number>
double percent_of(Number part, Number whole) {
  return whole > 0 ? 100 * static_cast<double>(part) / static_cast<double>(whole) : 0;
}

}  // namespace

void ScoreSums::add(const Reading& reading, std::int64_t day, const KnownRequests& request,
                    const PerResource<Amount>& floor) {
  if (request == KnownRequests{}) return;
  ++samples;
  const auto& used = reading.used;
  for (const auto resource : all_resources) {
    if (!request[resource]) continue;
    ++samples_of[resource];
    requested[resource] += static_cast<double>(request[resource]->value);
    needed[resource] +=
        static_cast<double>(std::max({used[resource], floor[resource], Amount{1}}).value);
  }
  if (request.cpu) {
    cpu_demand += static_cast<double>(used.cpu.value);
    if (used.cpu > *request.cpu)
      cpu_unmet += static_cast<double>(used.cpu.value - request.cpu->value);
  }
  if (!request.memory) return;
  if (std::exchange(last_day, day) != day) ++days;
  if (used.memory <= *request.memory) return;
  ++overrun_samples;
  if (std::exchange(last_overrun_day, day) != day) ++overrun_days;
}

Scores score(std::span<const ScoreSums> all_sums) {
  Scores scores;
  ScoreSums fleet;
  PerResource<double> log_reserved;
  double weeks = 0;
  for (const auto& sums : all_sums) {
    if (sums.samples == 0) continue;
    ++scores.workloads;
    for (const auto resource : all_resources) {
      if (sums.samples_of[resource] == 0) continue;
      ++scores.counts[resource].workloads;
      scores.counts[resource].samples += sums.samples_of[resource];
      log_reserved[resource] += std::log(sums.requested[resource] / sums.needed[resource]);
      fleet.requested[resource] += sums.requested[resource];
      fleet.needed[resource] += sums.needed[resource];
    }
    scores.cpu_shortfall_percent += percent_of(sums.cpu_unmet, sums.cpu_demand);
    fleet.cpu_demand += sums.cpu_demand;
    fleet.cpu_unmet += sums.cpu_unmet;
    fleet.samples += sums.samples;
    fleet.overrun_samples += sums.overrun_samples;
    fleet.days += sums.days;
    fleet.overrun_days += sums.overrun_days;
    fleet.resizes += sums.resizes;
    weeks += static_cast<double>(sums.rounds) * to_seconds(sums.interval) / to_seconds(24h * 7);
  }
  if (scores.workloads == 0) return scores;

  for (const auto resource : all_resources) {
    if (scores.counts[resource].workloads == 0) continue;
    const auto workloads = static_cast<double>(scores.counts[resource].workloads);
    scores.reserved[resource] = std::exp(log_reserved[resource] / workloads);
    scores.fleet_reserved[resource] = fleet.requested[resource] / fleet.needed[resource];
    if (resource == Resource::cpu) scores.cpu_shortfall_percent /= workloads;
  }
  scores.overrun_days_percent = percent_of(fleet.overrun_days, fleet.days);
  scores.resizes_per_week = static_cast<double>(fleet.resizes) / weeks;
  scores.fleet_cpu_shortfall_percent = percent_of(fleet.cpu_unmet, fleet.cpu_demand);
  scores.overrun_samples_percent = percent_of(fleet.overrun_samples, scores.counts.memory.samples);
  scores.samples = fleet.samples;
  return scores;
}

}  // namespace plumb::cli
