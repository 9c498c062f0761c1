#pragma once

#include <thread>

#include "actors/runtime/runtime.hpp"
#include "actors/telemetry/log.hpp"
#include "config/tracing_options.hpp"
#include "kube/client/transport.hpp"

namespace plumb {

/// Posts spans to an OTLP collector. It has its own thread, so it neither blocks an actor nor
/// traces itself. It never retries: spans that are not delivered are counted as dropped.
class SpanExporter {
 public:
  SpanExporter(actors::Runtime& runtime, CollectorOptions options,
               std::unique_ptr<kube::Transport> transport);

 private:
  void run(const std::stop_token& stop);
  /// Says whether more spans wait.
  bool export_batch();
  kube::Response post(std::string body);

  actors::Runtime& runtime_;
  CollectorOptions options_;
  std::unique_ptr<kube::Transport> transport_;
  std::uint64_t next_span_ = 0;
  log::ThrottledWarnings failures_;
  prometheus::Counter& exported_;
  prometheus::Counter& overrun_;
  prometheus::Counter& failed_;
  prometheus::Counter& rejected_;
  std::jthread thread_;
};

}  // namespace plumb
