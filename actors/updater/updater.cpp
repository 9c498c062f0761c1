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
                       adopt(spawn_rate_limiter(*leader(), sizing::Means::in_place))});
    adopt(spawn_webhook_monitor(*leader(), handle()));
    declare_updater_gauges(metrics());
    pulse_ = runtime().health.expect_pulse("updater", stuck_after(settings_.interval));
    next_round_ = uptime() + settings_.interval;
    wake_at(next_round_);
    return {
        [this](msg::VpasChanged& news) { follow(news); },
        [this](const msg::SetClearance& news) { set_clearance(news); },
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
    return all.scope.applies(vpa) &&
           (!only_sizes_new_pods || (all.gates.cpu_startup_boost && vpa.spec.has_boost()) ||
            sizing::has_part_by(vpa.status, sizing::Author::updater));
  }

  msg::VpaUpdater spawn_child() override { return spawn_vpa_updater(shared_, clearance_); }

  bool is_paused() const {
    return clearance_ && (clearance_->all_held || clearance_->evictions_held);
  }

  void set_clearance(const msg::SetClearance& news) {
    // No VPA is looked at before it is known whether a replacement would be sized.
    if (!std::exchange(clearance_, news.clearance)) send(leader()->index, msg::Subscribe{handle()});
    paused_.Set(is_paused() ? 1 : 0);
    for (const auto& [key, ward] : wards()) {
      if (ward.actor) send(ward.actor, news);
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
    for (const auto& [key, ward] : wards()) {
      if (ward.actor) send(ward.actor, msg::Recheck{round});
    }
  }

  const UpdaterSettings& settings_;
  std::shared_ptr<const UpdaterContext> shared_;
  std::shared_ptr<const sizing::Clearance> clearance_;
  std::shared_ptr<Health::Pulse> pulse_;
  Uptime next_round_;
  prometheus::Gauge& paused_;
};

}  // namespace

msg::Updater spawn_updater(LeaderContextPtr leader) {
  return leader->base.system.spawn<UpdaterActor>(leader);
}

}  // namespace plumb::actors
