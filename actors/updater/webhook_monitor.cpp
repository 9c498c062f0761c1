#include "actors/updater/children.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class WebhookMonitorActor final : public Actor<msg::WebhookMonitor> {
 public:
  WebhookMonitorActor(caf::actor_config& config, const Context& context, const Settings* settings,
                      msg::HoldListener listener)
      : Actor(config, "webhook_monitor", context),
        settings_(*settings),
        listener_(std::move(listener)) {}

 private:
  static constexpr Duration lease_lasts = 60s;

  Behavior make_behavior() override {
    if (settings_.updater->needs_webhook_lease) {
      read_lease();
    } else {
      report({});
    }
    return {on_wake([this] { read_lease(); })};
  }

  void release() override { listener_ = nullptr; }

  void read_lease() {
    call({.path = kube::kinds::lease.path(settings_.webhook_lease),
          .lane = kube::Lane::urgent,
          .timeout = 10s},
         [this, began = uptime()](const kube::Response& response) {
           metrics()(metric::updater_steps, {{"step", "AdmissionInit"}})
               .Observe(to_seconds(uptime() - began));
           const auto trouble = judge(response);
           report(trouble);
           const auto period = std::min<Duration>(settings_.updater->interval, 10s);
           if (trouble.empty()) backoff_.reset();
           wake_at(uptime() +
                   (trouble.empty() ? period : std::min(period, backoff_.next(runtime()))));
         });
  }

  /// Empty if a webhook is at work.
  Name judge(const kube::Response& response) {
    const auto& key = settings_.webhook_lease;
    const auto lease = kube::parse_as<kube::LeasePtr>(kube::kinds::lease, response.body);
    if (response.ok() && lease) {
      valid_until_ =
          std::max((*lease)->meta.created, (*lease)->spec.renewed.value_or(Time{})) + lease_lasts;
    } else if (!response.is_transient()) {
      valid_until_ = {};
    }
    if (now() < valid_until_) return {};
    if (response.ok() || response.is_not_found()) {
      return Name{
          fmt::format("no webhook has renewed the Lease {} in the last minute; start the "
                      "admission controller, with the same $NAMESPACE",
                      key)};
    }
    if (response.is_transient())
      return Name{fmt::format("the Lease {} cannot be read just now", key)};
    return Name{fmt::format("the Lease {} cannot be read: {}", key,
                            describe(response, kube::kinds::lease, "get"))};
  }

  void report(const Name& trouble) {
    if (reported_ == trouble) return;
    msg::SetHold news{msg::SetHold::Source::webhook_lease};
    if (!trouble.empty()) {
      log::warning("updates_paused", {{"reason", trouble}});
      news.hold = sizing::holds::WebhookUnavailable{trouble};
    } else if (reported_) {
      log::info("updates_resumed");
    }
    reported_ = trouble;
    send(listener_, std::move(news));
  }

  const Settings& settings_;
  msg::HoldListener listener_;
  Time valid_until_;
  std::optional<Name> reported_;
  Backoff backoff_;
};

}  // namespace

msg::WebhookMonitor spawn_webhook_monitor(const LeaderContext& leader, msg::HoldListener listener) {
  return leader.base.system.spawn<WebhookMonitorActor>(leader.base, &leader.settings,
                                                       std::move(listener));
}

}  // namespace plumb::actors
