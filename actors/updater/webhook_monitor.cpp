#include "actors/updater/children.hpp"
#include "kube/client/failure.hpp"
#include "sizing/history/future_times.hpp"

namespace plumb::actors {
namespace {

class WebhookMonitorActor final : public Actor<msg::WebhookMonitor> {
 public:
  WebhookMonitorActor(caf::actor_config& config, const Context& context, const Settings* settings,
                      msg::HoldListener listener)
      : Actor(config, "webhook_monitor", context),
        settings_(*settings),
        listener_(std::move(listener)),
        // This replica's own webhook may be about to renew the Lease for the first time.
        quiet_until_(uptime() + (settings->webhook ? 15s : 0s)) {}

 private:
  using WebhookHold = std::optional<sizing::holds::WebhookUnavailable>;

  Behavior make_behavior() override {
    // With --dry-run, Plumb assumes that a real installation would run its own webhook.
    if (settings_.updater->needs_webhook_lease && !settings_.is_dry_run) {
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
           const auto problem = judge(response);
           report(problem);
           const auto period =
               std::min(settings_.updater->interval,
                        std::clamp<Duration>(settings_.webhook_lease_timeout / 6, 100ms, 10s));
           if (!problem) backoff_.reset();
           wake_at(uptime() + (problem ? std::min(period, backoff_.next(runtime())) : period));
         });
  }

  /// A renewal time in the future would outlast a dead webhook. It counts only when it changes.
  void note_renewal(Time renewed) {
    const auto earlier = std::exchange(last_renewal_, renewed);
    if (!sizing::is_in_future(renewed, now())) {
      valid_until_ = renewed + settings_.webhook_lease_timeout;
    } else if (earlier && earlier != renewed) {
      valid_until_ = now() + settings_.webhook_lease_timeout;
    }
  }

  /// Nothing if a webhook is running.
  WebhookHold judge(const kube::Response& response) {
    const auto& key = settings_.webhook_lease;
    const auto lease = kube::parse_as<kube::LeasePtr>(kube::kinds::lease, response.body);
    if (response.ok() && lease) {
      note_renewal(std::max((*lease)->meta.created, (*lease)->spec.renewed.value_or(Time{})));
    } else if (!response.is_transient()) {
      valid_until_ = {};
    }
    if (now() < valid_until_) return std::nullopt;
    using enum sizing::holds::WebhookUnavailable::Cause;
    if (response.ok() || response.is_not_found())
      return {{lease_expired, key, Name{kube::format_duration(settings_.webhook_lease_timeout)}}};
    return {{lease_unreadable, key,
             Name{response.is_transient() ? "the API server is failing"
                                          : describe(response, kube::kinds::lease, "get")}}};
  }

  void report(const WebhookHold& problem) {
    if (logged_ != problem && uptime() >= quiet_until_) {
      logged_ = problem;
      problem ? log::warning("updates_paused", {{"reason", sizing::describe(*problem)}})
              : log::info("updates_resumed");
    }
    if (reported_ && *reported_ == problem) return;
    reported_.emplace(problem);
    send(listener_, msg::SetHold{msg::SetHold::Source::webhook_lease, {}, problem});
  }

  const Settings& settings_;
  msg::HoldListener listener_;
  Time valid_until_;
  std::optional<Time> last_renewal_;
  Uptime quiet_until_;
  /// Unset until the first report.
  std::optional<WebhookHold> reported_;
  WebhookHold logged_;
  Backoff backoff_;
};

}  // namespace

msg::WebhookMonitor spawn_webhook_monitor(const LeaderContext& leader, msg::HoldListener listener) {
  return leader.base.system.spawn<WebhookMonitorActor>(leader.base, &leader.settings,
                                                       std::move(listener));
}

}  // namespace plumb::actors
