#include "cli/replay/request_log.hpp"

#include <ostream>

#include "cli/common/csv.hpp"

namespace plumb::cli {
namespace {

void append_amounts(std::vector<std::string>& cells, const PerResource<Amount>& amounts) {
  cells.push_back(fmt::format("{}.{:03}", amounts.cpu.value / 1000, amounts.cpu.value % 1000));
  cells.push_back(fmt::to_string(amounts.memory.value));
}

}  // namespace

RequestLog::RequestLog(std::span<const sizing::Estimator> estimators, Console& console)
    : console_(console) {
  std::vector<std::string> cells{"workload", "timestamp", "cpu_cores", "memory_bytes", "scored"};
  for (const auto estimator : estimators) {
    cells.push_back(fmt::format("{}_cpu_cores", name_of(estimator)));
    cells.push_back(fmt::format("{}_memory_bytes", name_of(estimator)));
  }
  pending_ = csv_row(cells);
}

void RequestLog::add(std::string_view workload, const Reading& reading, const Replay::Step& step) {
  const auto milliseconds = reading.at.time_since_epoch() / 1ms;
  std::vector<std::string> cells{std::string{workload}, fmt::to_string(milliseconds / 1000)};
  if (milliseconds % 1000 != 0) cells.back() += fmt::format(".{:03}", milliseconds % 1000);
  append_amounts(cells, reading.used);
  cells.emplace_back(step.is_scored ? "1" : "0");
  for (const auto& requests : step.requests) {
    if (requests == PerResource<Amount>{}) {
      cells.resize(cells.size() + all_resources.size());
    } else {
      append_amounts(cells, requests);
    }
  }
  pending_ += csv_row(cells);
  if (pending_.size() > std::size_t{1} << 20U) flush();
}

void RequestLog::flush() {
  console_.raw() << pending_;
  pending_.clear();
}

}  // namespace plumb::cli
