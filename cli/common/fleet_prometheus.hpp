#pragma once

#include "cli/common/fleet.hpp"
#include "cli/common/prometheus_flags.hpp"

namespace plumb::cli {

/// The flags that say where a fleet's past usage is.
class PrometheusChoice {
 public:
  explicit PrometheusChoice(flags::FlagSet& flags);

  static bool is_asked_for(const flags::FlagSet& flags) {
    return flags.was_set("prometheus-address") || flags.was_set("prometheus-service");
  }

  /// An error is a mistake on the command line.
  Result<> check(const Invocation& call) const;

  Result<PrometheusServer> connect(const Invocation& call, const Cluster& cluster) const;

 private:
  Result<> read_service(std::string_view text);

  PrometheusFlags flags_;
  /// The Service's proxy on the API server. Empty without `--prometheus-service`.
  std::string proxy_path_;
};

/// Gives each subject the recommendation that Plumb would make from its past. One that has neither
/// a past nor a VPA becomes uncovered. Fails if a query does, or if no subject has a past.
Result<> recommend_from_prometheus(Fleet& fleet, PrometheusServer& server, Console& console,
                                   Time now);

}  // namespace plumb::cli
