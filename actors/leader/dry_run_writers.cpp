#include "actors/leader/dry_run_writers.hpp"

#include <unordered_set>

namespace plumb::actors {
namespace {

class StatusComparerActor final : public Actor<msg::StatusWriter> {
 public:
  StatusComparerActor(caf::actor_config& config, const Context& context, msg::ClusterIndex index)
      : Actor(config, "status_comparer", context), index_(std::move(index)) {}

 private:
  Behavior make_behavior() override {
    return {
        [this](const msg::ProposeStatus& proposal) {
          if (!proposal.part.recommendation) return;
          const auto& vpa = *proposal.vpa;
          for (const auto& ours : *proposal.part.recommendation) compare(vpa, ours);
          send(index_,
               msg::AssumeRecommendation{vpa.meta.key,
                                         {*proposal.part.recommendation, proposal.part.conditions,
                                          proposal.unsaved_sizes}});
        },
        on_wake([this] { logged_ = {}; }),
    };
  }

  void release() override { index_ = nullptr; }

  void compare(const kube::Vpa& vpa, const kube::ContainerRecommendation& ours) {
    const auto* const theirs = kube::find(vpa.recommendation(), ours.container);
    for (const auto resource : all_resources) {
      const auto& wanted = ours.target[resource];
      const auto stored = theirs ? theirs->target[resource] : std::nullopt;
      if (!wanted || wanted == stored) continue;
      wake_at(uptime() + 1h);
      const auto line = fmt::format("{} {} {} {}", vpa.meta.key, ours.container, *wanted,
                                    stored.value_or(kube::Quantity{}));
      if (!logged_.insert(stable_hash(line)).second) continue;
      log::info("target_differs", {{"vpa", vpa.meta.key},
                                   {"container", ours.container},
                                   {"resource", name_of(resource)},
                                   {"in_status", stored ? stored->str() : "none"},
                                   {"plumb", *wanted}});
      if (!stored || stored->is_zero()) continue;
      metrics()(metric::dry_run_differences, {{"resource", std::string{name_of(resource)}}})
          .Observe(static_cast<double>(wanted->milli()) / static_cast<double>(stored->milli()) - 1);
    }
  }

  msg::ClusterIndex index_;
  /// Cleared every hour, so that a lasting difference is logged once an hour.
  std::unordered_set<std::uint64_t> logged_;
};

class EventLoggerActor final : public Actor<msg::EventRecorder> {
 public:
  EventLoggerActor(caf::actor_config& config, const Context& context)
      : Actor(config, "event_logger", context) {}

 private:
  Behavior make_behavior() override {
    return {
        [](const msg::Record& record) {
          const auto& event = record.event;
          log::detail(
              "would_record_event",
              {{"object", event.object}, {"reason", event.reason}, {"message", event.message}});
        },
        on_wake([] {}),
    };
  }
};

}  // namespace

msg::StatusWriter spawn_status_comparer(const Context& context, msg::ClusterIndex index) {
  return context.system.spawn<StatusComparerActor>(context, std::move(index));
}

msg::EventRecorder spawn_event_logger(const Context& context) {
  return context.system.spawn<EventLoggerActor>(context);
}

}  // namespace plumb::actors
