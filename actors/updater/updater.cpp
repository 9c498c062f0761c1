#include "actors/updater/updater.hpp"

#include "actors/leader/vpa_supervisor.hpp"
#include "actors/updater/children.hpp"
#include "actors/updater/pause_gauges.hpp"
#include "actors/updater/updater_metrics.hpp"

namespace plumb::actors {
namespace {

class UpdaterActor final : public VpaSupervisor<msg::Updater, msg::VpaUpdater> {
 public:
  UpdaterActor(caf::actor_config& config, const LeaderContextPtr& leader)
      : VpaSupervisor(config, "updater", leader),
        settings_(*leader->settings.updater),
        paused_(metrics()(metric::updates_paused)) {}

 private:
  Behavior make_behavior() override {
    UpdaterContext shared{.leader = leader()};
    for (const auto limit : msg::rate_limits) {
      if (limit != msg::RateLimit::resizes_without_restart || settings_.scales_resizes_with_nodes)
        shared.limiters[limit] = adopt(spawn_rate_limiter(*leader(), limit));
    }
    shared.gate = adopt(spawn_eviction_gate(*leader(), handle()));
    shared_ = std::make_shared<const UpdaterContext>(std::move(shared));
    adopt(spawn_webhook_monitor(*leader(), handle()));
    declare_updater_gauges(metrics());
    watchdog_ = runtime().health.add_watchdog("updater", stuck_after(settings_.interval));
    next_round_ = uptime() + settings_.interval;
    wake_at(next_round_);
    return {
        [this](msg::VpasChanged& news) {
          if (!std::exchange(has_seen_fleet_, true)) resume_breaker(news);
          for (const auto& change : news.changes) {
            const bool applies = change.view && leader()->settings.scope.applies(*change.view->vpa);
            pauses_.follow(change.key, applies ? change.view : nullptr, now());
          }
          follow(news);
          if (pauses_.are_outdated()) pauses_.report(metrics(), now());
        },
        [this](const msg::SetHold& news) { set_hold(news); },
        on_wake([this] {
          restart_due();
          if (is_due(next_round_)) recheck_all();
        }),
    };
  }

  void release() override {
    VpaSupervisor::release();
    shared_.reset();
    watchdog_.reset();
    paused_.Set(0);
    pauses_.clear(metrics());
  }

  bool wants(const kube::Vpa& vpa) const override {
    const auto& all = leader()->settings;
    const bool only_sizes_new_pods =
        vpa.spec.mode() == kube::UpdateMode::off || vpa.spec.mode() == kube::UpdateMode::initial;
    // A VPA that no longer updates pods still needs an actor to remove the updater's conditions.
    return all.scope.applies(vpa) && (!only_sizes_new_pods || vpa.spec.has_boost() ||
                                      sizing::has_part_by(vpa.status, sizing::Author::updater));
  }

  msg::VpaUpdater spawn_child(const sizing::VpaView& view) override {
    return spawn_vpa_updater(shared_, external_holds_in(view.key().ns));
  }

  void resume_breaker(const msg::VpasChanged& fleet) {
    msg::EarlierFailures earlier;
    for (const auto& change : fleet.changes) {
      if (!change.view || !wants(*change.view->vpa)) continue;
      if (const auto at = sizing::Replacements::last_failure_in(change.view->vpa->status))
        earlier.failures.push_back({*at, change.view->key().ns});
    }
    send(shared_->gate, std::move(earlier));
  }

  std::shared_ptr<const sizing::ExternalHolds> external_holds_in(const Name& ns) const {
    const auto failed = failed_checks_.find(ns);
    if (failed == failed_checks_.end() || everywhere_->all_held) return everywhere_;
    return std::make_shared<const sizing::ExternalHolds>(
        sizing::ExternalHolds{.evictions_held = failed->second});
  }

  bool is_paused() const { return lease_hold_ || breaker_hold_ || !failed_checks_.empty(); }

  void set_hold(const msg::SetHold& news) {
    using enum msg::SetHold::Source;
    if (news.source != webhook_check) {
      (news.source == breaker ? breaker_hold_ : lease_hold_) = news.hold;
    } else if (news.hold) {
      failed_checks_.insert_or_assign(news.ns, *news.hold);
    } else {
      failed_checks_.erase(news.ns);
    }
    // No VPA is planned until it is known whether a webhook is running.
    if (!everywhere_) send(leader()->index, msg::Subscribe{handle()});
    everywhere_ = std::make_shared<const sizing::ExternalHolds>(
        sizing::ExternalHolds{settings_.resizes_need_webhook_lease ? lease_hold_ : std::nullopt,
                              lease_hold_ ? lease_hold_ : breaker_hold_});
    paused_.Set(is_paused() ? 1 : 0);
    for (const auto& [key, child] : children()) {
      if (child.actor && (news.ns.empty() || news.ns == key.ns))
        send(child.actor, msg::SetClearance{external_holds_in(key.ns)});
    }
  }

  void recheck_all() {
    next_round_ = uptime() + settings_.interval;
    wake_at(next_round_);
    pauses_.report(metrics(), now());
    if (is_paused()) metrics()(metric::skipped_intervals).Increment();
    const auto round = begin_round([&runtime = runtime(), watchdog = watchdog_, began = uptime()] {
      for (const auto* step : {"EvictPods", "total"}) {
        runtime.metrics(metric::updater_steps, {{"step", step}})
            .Observe(to_seconds(runtime.clock.uptime() - began));
      }
      watchdog->note_activity();
    });
    const auto exists = [this](const kube::ObjectKey& vpa) { return children().contains(vpa); };
    for (const auto& vpa : shared_->rechecks->due_by(now() + settings_.interval, exists)) {
      if (const auto& actor = children().at(vpa).actor) send(actor, msg::Recheck{round});
    }
  }

  const UpdaterSettings& settings_;
  std::shared_ptr<const UpdaterContext> shared_;
  std::optional<sizing::Hold> lease_hold_;
  std::optional<sizing::Hold> breaker_hold_;
  /// The namespaces in which the webhook check has failed.
  std::map<Name, sizing::Hold> failed_checks_;
  std::shared_ptr<const sizing::ExternalHolds> everywhere_;
  std::shared_ptr<Health::Watchdog> watchdog_;
  Uptime next_round_;
  bool has_seen_fleet_ = false;
  prometheus::Gauge& paused_;
  PauseGauges pauses_;
};

}  // namespace

msg::Updater spawn_updater(LeaderContextPtr leader) {
  return leader->base.system.spawn<UpdaterActor>(leader);
}

}  // namespace plumb::actors
