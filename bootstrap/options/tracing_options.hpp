#pragma once

#include <map>

#include "actors/tracing/span.hpp"
#include "bootstrap/listeners/http_server.hpp"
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
  std::optional<listeners::ListenAddress> debug_address;
  std::vector<tracing::Target> from_the_start;
  std::optional<CollectorOptions> collector;
};

}  // namespace plumb
