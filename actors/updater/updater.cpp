#include "actors/updater/updater.hpp"

#include "actors/leader/vpa_supervisor.hpp"
#include "actors/updater/children.hpp"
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
    shared_ = std::make_shared<const UpdaterContext>(
        UpdaterContext{leader(), adopt(spawn_rate_limiter(*leader(), sizing::Means::eviction)),
                       adopt(spawn_rate_limiter(*leader(), sizing::Means::in_place)),
                       adopt(spawn_eviction_gate(*leader(), handle()))});
    adopt(spawn_webhook_monitor(*leader(), handle()));
    declare_updater_gauges(metrics());
    pulse_ = runtime().health.expect_pulse("updater", stuck_after(settings_.interval));
    next_round_ = uptime() + settings_.interval;
    wake_at(next_round_);
    return {
        [this](msg::VpasChanged& news) {
          if (!std::exchange(has_seen_fleet_, true)) resume_breaker(news);
          follow(news);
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
    pulse_.reset();
    paused_.Set(0);
  }

  bool wants(const kube::Vpa& vpa) const override {
    const auto& all = leader()->settings;
    const bool only_sizes_new_pods =
        vpa.spec.mode() == kube::UpdateMode::off || vpa.spec.mode() == kube::UpdateMode::initial;
    // One that has stopped updating still needs its actor to take back what it said in the status.
    return all.scope.applies(vpa) && (!only_sizes_new_pods || vpa.spec.has_boost() ||
                                      sizing::has_part_by(vpa.status, sizing::Author::updater));
  }

  msg::VpaUpdater spawn_child(const sizing::VpaView& view) override {
    return spawn_vpa_updater(shared_, clearance_in(view.key().ns));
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

  std::shared_ptr<const sizing::Clearance> clearance_in(const Name& ns) const {
    const auto unproven = unproven_.find(ns);
    if (unproven == unproven_.end() || everywhere_->all_held) return everywhere_;
    return std::make_shared<const sizing::Clearance>(
        sizing::Clearance{.evictions_held = unproven->second});
  }

  bool is_paused() const { return lease_hold_ || breaker_hold_ || !unproven_.empty(); }

  void set_hold(const msg::SetHold& news) {
    using enum msg::SetHold::Source;
    if (news.source != probe) {
      (news.source == breaker ? breaker_hold_ : lease_hold_) = news.hold;
    } else if (news.hold) {
      unproven_.insert_or_assign(news.ns, *news.hold);
    } else {
      unproven_.erase(news.ns);
    }
    // No VPA is looked at before it is known whether a webhook is at work.
    if (!everywhere_) send(leader()->index, msg::Subscribe{handle()});
    everywhere_ = std::make_shared<const sizing::Clearance>(
        sizing::Clearance{settings_.resizes_need_webhook_lease ? lease_hold_ : std::nullopt,
                          lease_hold_ ? lease_hold_ : breaker_hold_});
    paused_.Set(is_paused() ? 1 : 0);
    for (const auto& [key, child] : children()) {
      if (child.actor && (news.ns.empty() || news.ns == key.ns))
        send(child.actor, msg::SetClearance{clearance_in(key.ns)});
    }
  }

  void recheck_all() {
    next_round_ = uptime() + settings_.interval;
    wake_at(next_round_);
    if (is_paused()) metrics()(metric::skipped_intervals).Increment();
    const auto round = begin_round([&runtime = runtime(), pulse = pulse_, began = uptime()] {
      for (const auto* step : {"EvictPods", "total"}) {
        runtime.metrics(metric::updater_steps, {{"step", step}})
            .Observe(to_seconds(runtime.clock.uptime() - began));
      }
      pulse->beat();
    });
    for (const auto& [key, child] : children()) {
      if (child.actor) send(child.actor, msg::Recheck{round});
    }
  }

  const UpdaterSettings& settings_;
  std::shared_ptr<const UpdaterContext> shared_;
  std::optional<sizing::Hold> lease_hold_;
  std::optional<sizing::Hold> breaker_hold_;
  /// The namespaces in which a probe has failed.
  std::map<Name, sizing::Hold> unproven_;
  std::shared_ptr<const sizing::Clearance> everywhere_;
  std::shared_ptr<Health::Pulse> pulse_;
  Uptime next_round_;
  bool has_seen_fleet_ = false;
  prometheus::Gauge& paused_;
};

}  // namespace

msg::Updater spawn_updater(LeaderContextPtr leader) {
  return leader->base.system.spawn<UpdaterActor>(leader);
}

}  // namespace plumb::actors
