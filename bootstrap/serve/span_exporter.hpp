#pragma once

#include <thread>

#include "actors/runtime/runtime.hpp"
#include "actors/telemetry/log.hpp"
#include "config/tracing_options.hpp"
#include "kube/client/transport.hpp"

namespace plumb {

/// Posts the buffer's spans to a collector, from a thread of its own so that it neither holds up an
/// actor nor traces itself. It has no queue and never tries again: what does not arrive is counted.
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
