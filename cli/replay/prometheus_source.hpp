#pragma once

#include "cli/common/subcommand.hpp"
#include "cli/replay/source.hpp"

namespace plumb::cli {

/// Usage history from Prometheus, found by the flags with which the recommender finds it.
class PrometheusSource {
 public:
  explicit PrometheusSource(flags::FlagSet& flags);
  PrometheusSource(const PrometheusSource&) = delete;
  PrometheusSource& operator=(const PrometheusSource&) = delete;

  /// The name of one of its flags that was given, if any was.
  std::optional<std::string> flag_given(const flags::FlagSet& flags) const;

  /// Each series that both queries give is a workload, named by its labels' values. It queries one
  /// slice of time after another, so the full range is never in memory. Returns the number of
  /// samples that were skipped because they lack CPU or memory.
  Result<std::size_t> read(const Invocation& call, const OnReading& on_reading) const;

 private:
  std::string query_for(Resource resource, const Options& options) const;

  std::vector<std::string> names_{"namespace", "cpu-query", "memory-query"};
  std::vector<std::string> words_{"--storage=prometheus"};
  std::string namespace_;
  PerResource<std::string> queries_;
};

}  // namespace plumb::cli
