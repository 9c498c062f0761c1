#include "bootstrap/commands/replay/request_log.hpp"

#include <ostream>

#include "sizing/adaptive/choice.hpp"

namespace plumb::cli {
namespace {

/// A spreadsheet would run a cell that begins like a formula.
std::string workload_cell(std::string_view name) {
  auto text = printable(name);
  if (text.find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  return fmt::format("\"{}\"", fmt::join(kube::split(text, "\""), "\"\""));
}

void append_amounts(std::string& row, const PerResource<Amount>& amounts) {
  fmt::format_to(std::back_inserter(row), ",{}.{:03},{}", amounts.cpu.value / 1000,
                 amounts.cpu.value % 1000, amounts.memory.value);
}

}  // namespace

RequestLog::RequestLog(std::span<const sizing::Estimator> estimators, Console& console)
    : console_(console), pending_("workload,timestamp,cpu_cores,memory_bytes,scored") {
  for (const auto estimator : estimators) {
    pending_ += fmt::format(",{0}_cpu_cores,{0}_memory_bytes", name_of(estimator));
  }
  pending_ += '\n';
}

void RequestLog::add(std::string_view workload, const sizing::Reading& reading,
                     const sizing::Replay::Moment& moment) {
  const auto milliseconds = reading.at.time_since_epoch() / 1ms;
  pending_ += fmt::format("{},{}", workload_cell(workload), milliseconds / 1000);
  if (milliseconds % 1000 != 0) pending_ += fmt::format(".{:03}", milliseconds % 1000);
  append_amounts(pending_, reading.used);
  pending_ += moment.is_scored ? ",1" : ",0";
  for (const auto& requests : moment.requests) {
    if (requests == PerResource<Amount>{}) {
      pending_ += ",,";
    } else {
      append_amounts(pending_, requests);
    }
  }
  pending_ += '\n';
  if (pending_.size() > std::size_t{1} << 20U) flush();
}

void RequestLog::flush() {
  console_.raw() << pending_;
  pending_.clear();
}

}  // namespace plumb::cli
