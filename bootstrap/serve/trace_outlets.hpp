#pragma once

#include "bootstrap/serve/span_exporter.hpp"

namespace plumb {

/// The ways by which spans leave the process. Either may be null.
struct TraceOutlets {
  /// Call before the actors start. With no outlet, the tracer stays disabled.
  static Result<TraceOutlets> open(const TracingOptions& options, actors::Runtime& runtime);

  std::unique_ptr<listeners::HttpServer> listener;
  std::unique_ptr<SpanExporter> exporter;
};

}  // namespace plumb
