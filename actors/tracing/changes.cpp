#include "actors/tracing/changes.hpp"

namespace plumb::tracing {

void trace_change(Instrumentation& index, Tracer& tracer, const kube::Kind& kind,
                  const kube::Change& change, const sizing::Inventory::Changed& touched) {
  if (touched.empty()) return;
  const auto& key = kube::metadata_of(change.object).key;
  const auto write = tracer.pending_writes.take(kind.path(key), tracer.clock.uptime());
  const auto object = fmt::format("{} {}{}", kind.name, key.name, change.deleted ? " deleted" : "");
  for (const auto& [vpa, ooms] : touched) {
    if (ooms.empty()) {
      // A checkpoint triggers no work, so any other change ranks higher as a cause.
      index.queue(index.share(vpa, write, object), &kind == &kube::kinds::checkpoint ? 0 : 1);
      continue;
    }
    const auto& oom = ooms.front();
    auto kill = index.share(
        vpa, {},
        fmt::format("{}: container {} was {}", object, oom.container,
                    oom.cause == kube::OomCause::kill ? "OOM-killed" : "evicted for its memory"));
    kill.follows_oom = true;
    index.queue(std::move(kill), 2);
  }
}

}  // namespace plumb::tracing
