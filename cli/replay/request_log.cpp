#include "cli/replay/request_log.hpp"

#include <ostream>

#include "cli/common/csv.hpp"
#include "cli/replay/score_sheet.hpp"

namespace plumb::cli {
namespace {

void append_amounts(std::vector<std::string>& cells, const KnownRequests& amounts) {
  const auto& [cpu, memory] = amounts;
  cells.push_back(cpu ? fmt::format("{}.{:03}", cpu->value / 1000, cpu->value % 1000) : "");
  cells.push_back(memory ? fmt::to_string(memory->value) : "");
}

}  // namespace

RequestLog::RequestLog(std::span<const sizing::Estimator> estimators, ExtraColumns extra,
                       Console& console)
    : extra_(extra), console_(console) {
  std::vector<std::string> cells{"workload", "timestamp", "cpu_cores", "memory_bytes", "scored"};
  const auto add_requests = [&](std::string_view name) {
    cells.push_back(fmt::format("{}_cpu_cores", name));
    cells.push_back(fmt::format("{}_memory_bytes", name));
  };
  for (const auto estimator : estimators) add_requests(name_of(estimator));
  if (extra.actual) add_requests(actual_column);
  if (extra.pod) cells.emplace_back("pod");
  pending_ = csv_row(cells);
}

void RequestLog::add(std::string_view workload, const Reading& reading, const Replay::Step& step) {
  const auto milliseconds = reading.at.time_since_epoch() / 1ms;
  std::vector<std::string> cells{std::string{workload}, fmt::to_string(milliseconds / 1000)};
  if (milliseconds % 1000 != 0) cells.back() += fmt::format(".{:03}", milliseconds % 1000);
  append_amounts(cells, {reading.used.cpu, reading.used.memory});
  cells.emplace_back(step.is_scored ? "1" : "0");
  for (const auto& requests : step.requests) {
    append_amounts(cells, requests == PerResource<Amount>{}
                              ? KnownRequests{}
                              : KnownRequests{requests.cpu, requests.memory});
  }
  if (extra_.actual) append_amounts(cells, reading.requested);
  if (extra_.pod) cells.push_back(reading.pod.str());
  pending_ += csv_row(cells);
  if (pending_.size() > std::size_t{1} << 20U) flush();
}

void RequestLog::flush() {
  console_.raw() << pending_;
  pending_.clear();
}

}  // namespace plumb::cli
