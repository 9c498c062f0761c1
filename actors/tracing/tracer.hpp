#pragma once

#include <map>

#include "actors/telemetry/metrics.hpp"
#include "actors/tracing/actor_registry.hpp"
#include "actors/tracing/decision_log.hpp"
#include "actors/tracing/pending_writes.hpp"
#include "actors/tracing/selection.hpp"
#include "actors/tracing/span_buffer.hpp"
#include "kube/client/clock.hpp"

namespace plumb::tracing {

class Tracer;

/// Message statistics for all actors of one kind. They are kept even while tracing is off.
struct ActorKind {
  /// One message in this many goes into the histograms. A prime, so that sampling does not align
  /// with a repeating exchange of messages.
  static constexpr std::uint64_t sampling = 17;

  ActorKind(Tracer& owner, const char* static_name, actors::Metrics& metrics);

  Tracer& tracer;
  const char* text;
  Name name;
  prometheus::Histogram& waits;
  prometheus::Histogram& handlings;
  std::atomic<std::uint64_t> arrived = 0;
  /// Messages that were handled, or dropped because their actor ended.
  std::atomic<std::uint64_t> departed = 0;
  std::atomic<std::int64_t> queued = 0;
  std::atomic<Duration::rep> busy = 0;
};

/// All that a replica knows of its own actors and their messages. Thread-safe.
class Tracer {
 public:
  Tracer(const kube::Clock& time_source, actors::Metrics& metrics, std::uint64_t seed)
      : clock(time_source), decisions(time_source), metrics_(metrics), last_id_(seed << 32U) {}

  /// `name` is static text.
  ActorKind& kind(const char* name);

  SpanId next_id();

  /// Copies the plain counters into their Prometheus series. Call it before each scrape.
  void collect();

  const kube::Clock& clock;
  Selection selection;
  SpanBuffer spans;
  DecisionLog decisions;
  ActorRegistry registry;
  PendingWrites pending_writes;

 private:
  actors::Metrics& metrics_;
  std::atomic<std::uint64_t> last_id_;
  std::mutex mutex_;
  std::map<std::string_view, ActorKind> kinds_;
};

}  // namespace plumb::tracing
