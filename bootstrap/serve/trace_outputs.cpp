#include "bootstrap/serve/trace_outputs.hpp"

#include "bootstrap/serve/debug_routes.hpp"
#include "kube/client/curl_transport.hpp"

namespace plumb {

Result<TraceOutputs> TraceOutputs::open(const TracingOptions& options, actors::Runtime& runtime) {
  for (const auto& target : options.from_the_start) {
    if (auto added = runtime.tracer.selection.add(target, Uptime::max()); !added)
      return fail("--trace: {}", added.error().message);
  }
  TraceOutputs outputs;
  if (options.debug_address) {
    auto listener = listeners::HttpServer::start(
        {.address = *options.debug_address, .limits = {.body_bytes = 4096, .connections = 32}},
        debug_routes(runtime));
    if (!listener) return fail("--debug-address: {}", listener.error().message);
    outputs.listener = std::move(*listener);
    log::info("debug_listening",
              {{"host", options.debug_address->host}, {"port", outputs.listener->port()}});
  }
  if (options.collector && (options.debug_address || !options.from_the_start.empty())) {
    auto transport = kube::connect(options.collector->endpoint, runtime.clock);
    if (!transport) return fail("OTEL_EXPORTER_OTLP_*: {}", transport.error().message);
    auto collector = *options.collector;
    collector.resource.try_emplace("service.version", PLUMB_VERSION);
    outputs.exporter =
        std::make_unique<SpanExporter>(runtime, std::move(collector), std::move(*transport));
  }
  return outputs;
}

}  // namespace plumb
