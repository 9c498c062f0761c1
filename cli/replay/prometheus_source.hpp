#pragma once

#include "cli/replay/prometheus_history.hpp"

namespace plumb::cli {

/// The flags that say where usage history is in Prometheus. Most are the recommender's.
class PrometheusSource {
 public:
  explicit PrometheusSource(flags::FlagSet& flags);

  /// The name of one of its flags that was given, if any was.
  std::optional<std::string> flag_given(const flags::FlagSet& flags) const;

  /// An error is a mistake on the command line.
  Result<> check(ReplayBy by) const;

  /// Connects, and reads all but the usage.
  Result<PrometheusHistory> open(const Invocation& call, ReplayBy by) const;

 private:
  bool has_own_query() const { return !queries_.cpu.empty() || !queries_.memory.empty(); }

  PrometheusFlags prometheus_;
  std::string namespace_;
  PerResource<std::string> queries_;
};

}  // namespace plumb::cli
