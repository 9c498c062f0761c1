#pragma once

#include "cli/common/prometheus_reader.hpp"
#include "cli/explain/explanation.hpp"

namespace plumb::cli::explain {

/// Makes the records that the recommender would have kept, from the past in Prometheus.
class PastUsageSource {
 public:
  explicit PastUsageSource(flags::FlagSet& flags);

  static bool is_asked_for(const flags::FlagSet& flags) {
    return flags.was_set("prometheus-address");
  }

  /// Fails if one of its flags is given without `--prometheus-address`.
  Result<> check(const flags::FlagSet& flags) const;

  Result<UsageRecords> read(const Invocation& call, const Inputs& inputs) const;

 private:
  PrometheusFlags prometheus_;
  std::string nodes_query_;
  std::string pods_query_;
};

}  // namespace plumb::cli::explain
