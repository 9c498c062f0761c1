#pragma once

#include <map>

#include "actors/telemetry/metrics.hpp"
#include "actors/tracing/actor_registry.hpp"
#include "actors/tracing/echoes.hpp"
#include "actors/tracing/selection.hpp"
#include "actors/tracing/span_buffer.hpp"
#include "kube/client/clock.hpp"

namespace plumb::tracing {

class Tracer;

/// The mail of all actors of one kind. It is counted whether or not anything is traced.
struct ActorKind {
  /// One message in so many is timed. A prime, so as not to fall in step with a dialogue.
  static constexpr std::uint64_t sampling = 17;

  ActorKind(Tracer& owner, const char* static_name, actors::Metrics& metrics);

  Tracer& tracer;
  const char* text;
  Name name;
  prometheus::Histogram& waits;
  prometheus::Histogram& handlings;
  std::atomic<std::uint64_t> arrived = 0;
  /// Taken up, or dropped with an actor that has ended.
  std::atomic<std::uint64_t> departed = 0;
};

/// All that a replica knows of its own actors and their messages. Safe between threads.
class Tracer {
 public:
  Tracer(const kube::Clock& time_source, actors::Metrics& metrics, std::uint64_t seed)
      : clock(time_source), metrics_(metrics), last_id_(seed << 32U) {}

  /// Call before the first actor starts. Without it there is no registry and nothing can be traced,
  /// and actors take no memory for either.
  void enable() { is_enabled_ = true; }
  bool is_enabled() const { return is_enabled_; }

  /// `name` is static text.
  ActorKind& kind(const char* name);

  SpanId next_id();

  /// Brings the series up to date that are kept as plain counts between scrapes.
  void collect();

  const kube::Clock& clock;
  Selection selection;
  SpanBuffer spans;
  ActorRegistry registry;
  Echoes echoes;

 private:
  actors::Metrics& metrics_;
  bool is_enabled_ = false;
  std::atomic<std::uint64_t> last_id_;
  std::mutex mutex_;
  std::map<std::string_view, ActorKind> kinds_;
};

}  // namespace plumb::tracing
