#pragma once

#include <thread>

#include "tests/bench/cluster.hpp"

namespace plumb::bench {

Duration quantile(std::vector<Duration> spans, double fraction);

/// Another controller, which changes a ConfigMap up to ten times a second for as long as it exists.
class Bystander {
 public:
  explicit Bystander(Cluster& cluster);

  /// Stops it, and gives the 99th percentile of its requests.
  Duration tail_latency();

 private:
  std::vector<Duration> latencies_;
  std::jthread thread_;
};

/// How long a client with no rate limit takes to write a first status to every VPA. With a policy,
/// it also creates as many VPAs. `model` is one that Plumb has written.
Duration time_bare_client(const Fleet& fleet, Cluster& cluster, const Document& model);

}  // namespace plumb::bench
