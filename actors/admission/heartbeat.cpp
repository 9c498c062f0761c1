#include "actors/admission/children.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class HeartbeatActor final : public Actor<msg::Heartbeat> {
 public:
  HeartbeatActor(caf::actor_config& config, const Context& context, const Settings* settings)
      : Actor(config, "heartbeat", context), settings_(*settings) {}

 private:
  Duration period() const { return settings_.webhook_lease_renewal; }
  Duration timeout() const { return std::clamp<Duration>(period() / 2, 1s, 5s); }

  Behavior make_behavior() override {
    return {
        [this](const msg::SetServing& update) {
          is_serving_ = update.is_serving;
          beat_if_due();
        },
        on_wake([this] { beat_if_due(); }),
    };
  }

  void beat_if_due() {
    if (!is_serving_ || !is_due(next_beat_)) return;
    next_beat_ = Uptime::max();
    call({.path = kube::kinds::lease.path(settings_.webhook_lease),
          .lane = kube::Lane::lease,
          .timeout = timeout()},
         [this](const kube::Response& response) {
           const auto lease = kube::parse_as<kube::LeasePtr>(kube::kinds::lease, response.body);
           if (response.ok() && lease) {
             renew(lease->get());
           } else if (response.is_not_found()) {
             renew(nullptr);
           } else {
             finish(response);
           }
         });
  }

  void renew(const kube::Lease* stored) {
    const auto& key = settings_.webhook_lease;
    const kube::LeaseSpec spec{.holder = settings_.host_name,
                               .duration = std::chrono::ceil<std::chrono::seconds>(period()),
                               .renewed = now()};
    call({.method = stored ? kube::Method::put : kube::Method::post,
          .path = stored ? kube::kinds::lease.path(key) : kube::kinds::lease.path(key.ns),
          .body = encode_lease(key, spec, stored),
          .lane = kube::Lane::lease,
          .timeout = timeout()},
         [this](const kube::Response& response) { finish(response); });
  }

  void finish(const kube::Response& response) {
    // A conflict means that another replica has just renewed it.
    if (response.ok() || response.is_conflict()) {
      backoff_.reset();
      next_beat_ = uptime() + period();
    } else {
      failures_.warn(uptime(), "webhook_lease_failed",
                     {{"lease", settings_.webhook_lease},
                      {"error", describe(response, kube::kinds::lease, "get, create and update")}});
      next_beat_ = uptime() + backoff_.next(runtime(), response.retry_after);
    }
    wake_at(next_beat_);
  }

  const Settings& settings_;
  bool is_serving_ = false;
  Uptime next_beat_;
  Backoff backoff_;
  log::ThrottledWarnings failures_;
};

}  // namespace

msg::Heartbeat spawn_heartbeat(const Context& context, const Settings& settings) {
  return context.system.spawn<HeartbeatActor>(context, &settings);
}

}  // namespace plumb::actors
