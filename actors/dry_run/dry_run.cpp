#include "actors/dry_run/dry_run.hpp"

#include <unordered_set>

#include "actors/updater/action_events.hpp"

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
          send(index_, msg::AssumeRecommendation{vpa.meta.key, *proposal.part.recommendation});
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
  /// A difference that lasts is reported once an hour.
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

sizing::VpaViewPtr as_assumed(sizing::VpaView view) {
  auto vpa = *view.vpa;
  vpa.status.recommendation = *view.assumed;
  view.vpa = std::make_shared<const kube::Vpa>(std::move(vpa));
  return std::make_shared<const sizing::VpaView>(std::move(view));
}

std::vector<Name> announce_dry_run(const kube::Vpa& vpa, const sizing::Plan& plan,
                                   const std::vector<Name>& announced, Metrics& metrics) {
  std::vector<Name> pods;
  // Another updater's evictions make a pod wait and come up again, which is no news.
  for (const auto& held : plan.held) {
    if (std::ranges::count(announced, held.pod->meta.uid) > 0) pods.push_back(held.pod->meta.uid);
  }
  for (const auto& action : plan.actions) {
    pods.push_back(action.pod->meta.uid);
    if (std::ranges::count(announced, pods.back()) > 0) continue;
    const bool evicts = action.means == sizing::Means::eviction;
    metrics(metric::dry_run_actions, {{"action", evicts ? "evict" : "resize"}}).Increment();
    log::info(evicts ? "would_evict" : "would_resize", {{"vpa", vpa.meta.key},
                                                        {"pod", action.pod->meta.key},
                                                        {"change", describe_changes(action)}});
  }
  return pods;
}

}  // namespace plumb::actors
