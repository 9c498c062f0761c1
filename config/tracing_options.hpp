#pragma once

#include <map>

#include "config/listen_address.hpp"
#include "config/trace_target.hpp"
#include "kube/client/endpoint.hpp"

namespace plumb {

/// Where spans go as OTLP.
struct CollectorOptions {
  kube::Endpoint endpoint;
  std::string path;
  Duration timeout = 10s;
  /// Describes this process.
  std::map<std::string, std::string> resource;
};

struct TracingOptions {
  std::optional<ListenAddress> debug_address;
  std::vector<tracing::Target> from_the_start;
  std::optional<CollectorOptions> collector;
};

}  // namespace plumb
