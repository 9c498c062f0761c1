#pragma once

#include "cli/common/console.hpp"
#include "cli/replay/replay.hpp"

namespace plumb::cli {

/// Prints a CSV of each reading with the requests then in force, as the readings come.
class RequestLog {
 public:
  /// They come after those of the estimators.
  struct ExtraColumns {
    bool actual = false;
    bool pod = false;
  };

  RequestLog(std::span<const sizing::Estimator> estimators, ExtraColumns extra, Console& console);

  void add(std::string_view workload, const Reading& reading, const Replay::Step& step);
  void flush();

 private:
  ExtraColumns extra_;
  Console& console_;
  std::string pending_;
};

}  // namespace plumb::cli
