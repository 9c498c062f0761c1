#pragma once

#include "cli/common/console.hpp"
#include "cli/replay/replay.hpp"

namespace plumb::cli {

/// Prints a CSV of each reading with the requests then in force, as the readings come.
class RequestLog {
 public:
  RequestLog(std::span<const sizing::Estimator> estimators, Console& console);

  void add(std::string_view workload, const Reading& reading, const Replay::Step& step);
  void flush();

 private:
  Console& console_;
  std::string pending_;
};

}  // namespace plumb::cli
