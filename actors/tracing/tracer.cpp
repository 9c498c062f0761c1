#include "actors/tracing/tracer.hpp"

#include "kube/base/scramble.hpp"

namespace plumb::tracing {
namespace {

void advance(prometheus::Counter& counter, auto total) {
  counter.Increment(static_cast<double>(total) - counter.Value());
}

}  // namespace

ActorKind::ActorKind(Tracer& owner, const char* static_name, actors::Metrics& metrics)
    : tracer(owner),
      text(static_name),
      name(static_name),
      waits(metrics(metric::actor_wait, {{"actor", static_name}})),
      handlings(metrics(metric::actor_handling, {{"actor", static_name}})) {}

ActorKind& Tracer::kind(const char* name) {
  const std::scoped_lock lock{mutex_};
  return kinds_.try_emplace(name, *this, name, metrics_).first->second;
}

SpanId Tracer::next_id() { return SpanId{kube::scramble(++last_id_)}; }

void Tracer::collect() {
  const std::scoped_lock lock{mutex_};
  for (const auto& [name, kind] : kinds_) {
    const actors::Metrics::Labels labels{{"actor", kind.text}};
    const auto departed = kind.departed.load();
    const auto arrived = std::max(kind.arrived.load(), departed);
    metrics_(metric::actor_mailbox, labels).Set(static_cast<double>(arrived - departed));
    advance(metrics_(metric::actor_messages, labels), arrived);
    metrics_(metric::actor_queue, labels).Set(static_cast<double>(kind.queued));
    advance(metrics_(metric::actor_busy, labels), to_seconds(Duration{kind.busy}));
  }
  advance(metrics_(metric::spans), spans.added());
  metrics_(metric::decision_bytes).Set(static_cast<double>(decisions.bytes()));
}

}  // namespace plumb::tracing
