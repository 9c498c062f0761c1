#include "actors/tracing/changes.hpp"

namespace plumb::tracing {
namespace {

/// A checkpoint triggers no work. When nodes are added, a DaemonSet's pods change too.
constexpr int rank_of_checkpoint = 0;
constexpr int rank_of_object = 1;
constexpr int rank_of_count = 2;

bool has_rule_on(const sizing::VpaView& view, Unit unit) {
  const auto& rules = view.settings->recommender.proportional_rules;
  return rules && std::ranges::any_of(
                      *rules, [&](const auto& one) { return one.rule.terms[unit].has_value(); });
}

}  // namespace

void trace_change(Instrumentation& index, Tracer& tracer, const kube::Kind& kind,
                  const kube::Change& change, const sizing::Inventory::Changed& touched) {
  if (touched.empty()) return;
  const auto& key = kube::metadata_of(change.object).key;
  const auto write = tracer.pending_writes.take(kind.path(key), tracer.clock.uptime());
  const auto object = fmt::format("{} {}", kind.name, key.name);
  const auto event = object + (change.deleted ? " deleted" : " changed");
  for (const auto& [vpa, ooms] : touched) {
    if (ooms.empty()) {
      index.queue(vpa, index.share(vpa, write, event),
                  &kind == &kube::kinds::checkpoint ? rank_of_checkpoint : rank_of_object);
      continue;
    }
    const auto& oom = ooms.front();
    auto kill = index.share(
        vpa, {},
        fmt::format("{}: container {} was {}", object, oom.container,
                    oom.cause == kube::OomCause::kill ? "OOM-killed" : "evicted for its memory"));
    kill.follows_oom = true;
    index.queue(vpa, std::move(kill));
  }
}

void trace_counts(Instrumentation& index, const sizing::VpaView& view, const ClusterSize& before) {
  std::vector<std::string> changes;
  for (const auto unit : all_units) {
    const auto& count = (*view.cluster_size)[unit];
    if (!count || !before[unit] || count == before[unit] || !has_rule_on(view, unit)) continue;
    changes.push_back(
        fmt::format("the count of {}s went from {} to {}", noun_of(unit), *before[unit], *count));
  }
  if (changes.empty()) return;
  index.queue(view.key(), index.share(view.key(), {}, fmt::to_string(fmt::join(changes, ", "))),
              rank_of_count);
}

}  // namespace plumb::tracing
