#pragma once

#include "cli/common/prometheus_reader.hpp"
#include "cli/replay/source.hpp"

namespace plumb::cli {

/// Usage history from Prometheus, found by the flags with which the recommender finds it.
class PrometheusSource {
 public:
  explicit PrometheusSource(flags::FlagSet& flags);

  /// The name of one of its flags that was given, if any was.
  std::optional<std::string> flag_given(const flags::FlagSet& flags) const;

  /// Each series that both queries give is a workload, named by its labels' values. Returns the
  /// number of samples that were skipped because they lack CPU or memory.
  Result<std::size_t> read(const Invocation& call, const OnReading& on_reading) const;

 private:
  PrometheusFlags prometheus_;
  std::string namespace_;
  PerResource<std::string> queries_;
};

}  // namespace plumb::cli
