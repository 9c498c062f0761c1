#pragma once

#include "bootstrap/serve/span_exporter.hpp"

namespace plumb {

/// The debug listener and the OTLP exporter. Either may be null.
struct TraceOutputs {
  /// Call before the actors start.
  static Result<TraceOutputs> open(const TracingOptions& options, actors::Runtime& runtime);

  std::unique_ptr<listeners::HttpServer> listener;
  std::unique_ptr<SpanExporter> exporter;
};

}  // namespace plumb
