#include "actors/admission/children.hpp"
#include "actors/admission/managed_object.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

Error expired_at(Time expiry) {
  return {fmt::format("the serving certificate expired at {}", kube::format_time(expiry))};
}

class WebhookConfigReconcilerActor final : public Actor<msg::WebhookConfigReconciler> {
 public:
  WebhookConfigReconcilerActor(caf::actor_config& config, const Context& context,
                               const WebhookSettings* settings, ServingCertificate* certificate,
                               WebhookPeers peers)
      : Actor(config, "registrar", context),
        settings_(*settings),
        certificate_(*certificate),
        peers_(std::move(peers)),
        webhook_config_(kube::kinds::webhook_configuration,
                        {{}, settings->configuration ? settings->configuration->name : Name{}}) {}

 private:
  static constexpr Duration file_poll_period = 5s;
  static constexpr Duration config_check_period = 25s;

  Behavior make_behavior() override {
    ask<msg::Done>(peers_.index, msg::AwaitSync{}, [this](std::optional<msg::Done> synced) {
      is_synced_ = synced.has_value();
      step();
    });
    step();
    return {on_wake([this] { step(); })};
  }

  void release() override { peers_ = {}; }

  void step() {
    wake_at(uptime() + file_poll_period);
    if (settings_.reloads_certificate) reload_certificate();
    const bool is_valid = report_expiry(runtime(), certificate_.expires(), expired_);
    report_liveness(is_valid);
    const bool is_serving = is_synced_ && is_valid && (is_registered_ || !settings_.configuration);
    if (is_serving != std::exchange(was_serving_, is_serving)) {
      send(peers_.heartbeat, msg::SetServing{is_serving});
    }
    if (is_synced_ && settings_.configuration && read_authority() && is_due(next_check_)) check();
  }

  /// Fails liveness when the certificate expires, because only a restart picks up new files that
  /// are mounted with `subPath`. If it was expired from the start, a restart would not help.
  void report_liveness(bool is_valid) {
    has_been_valid_ |= is_valid;
    Result<> liveness;
    if (has_been_valid_ && !is_valid) liveness = fail(expired_at(certificate_.expires()));
    runtime().health.set_liveness(std::move(liveness));
  }

  void reload_certificate() {
    const auto reloaded = certificate_.reload();
    if (reloaded && !*reloaded) return;
    metrics()(metric::certificate_reloads, {{"result", reloaded ? "loaded" : "failed"}})
        .Increment();
    if (reloaded) {
      log::info("certificate_reloaded", {{"expires", kube::format_time(certificate_.expires())}});
    } else {
      unreadable_.warn(uptime(), "certificate_reload_failed",
                       {{"error", reloaded.error().message}});
    }
  }

  /// False until a CA has been read. A webhook that cannot be verified is worse than no webhook.
  bool read_authority() {
    const auto read = certificate_.authority();
    if (!read) {
      unreadable_.warn(uptime(), "authority_unreadable", {{"error", read.error().message}});
    } else if (*read != authority_ && next_check_ != Uptime::max()) {
      authority_ = *read;
      next_check_ = {};
    }
    return !authority_.empty();
  }

  void check() {
    next_check_ = Uptime::max();
    call(webhook_config_.read(), [this](const kube::Response& response) {
      if (response.ok()) {
        webhook_config_.note_found(response.body);
        ask_guard(response);
      } else if (response.is_not_found()) {
        create();
      } else {
        finish(response);
      }
    });
  }

  void check_at(Uptime due) {
    next_check_ = due;
    step();
  }

  void create() {
    is_registered_ = false;
    if (const auto due = webhook_config_.note_missing(uptime()); uptime() < due) {
      check_at(due);
      return;
    }
    call(webhook_config_.create(), [this](const kube::Response& response) {
      response.ok() ? check_at(uptime()) : finish(response);
    });
  }

  void ask_guard(const kube::Response& found) {
    const auto stored = kube::parse_stored_webhook(found.body);
    const bool trusts_us = stored && stored->bundle.find(authority_) != std::string::npos;
    ask<msg::Permission>(peers_.guard, msg::MayRegister{stored, trusts_us},
                         [this, found, stored](std::optional<msg::Permission> permission) {
                           if (!permission) return;
                           if (permission->ask_again_at) {
                             is_registered_ = false;
                             webhook_config_.note_foreign();
                             check_at(*permission->ask_again_at);
                           } else if (!is_registered_ || needs_update(stored)) {
                             write();
                           } else {
                             finish(found);
                           }
                         });
  }

  bool needs_update(const std::optional<kube::StoredWebhook>& stored) const {
    // A replica that never rereads its files must not undo what a newer one has registered.
    if (!settings_.reloads_certificate) return false;
    if (!stored) return true;
    // Only the guard can tell that a configuration with another address is unused.
    if (stored->address != settings_.configuration->address)
      return settings_.yields_to_other_installations();
    return stored->bundle != authority_;
  }

  /// Patches the configuration rather than recreating it, so that no pod misses the webhook.
  void write() {
    call(webhook_config_.patch(encode_webhook_configuration(*settings_.configuration, authority_,
                                                            webhook_config_.version())),
         [this](const kube::Response& response) {
           if (response.ok()) {
             is_registered_ = true;
             log::info("webhook_registered", {{"name", settings_.configuration->name}});
           }
           finish(response);
         });
  }

  void finish(const kube::Response& response) {
    if (response.ok()) {
      backoff_.reset();
    } else if (!response.is_conflict()) {
      if (!response.is_transient()) send(peers_.guard, msg::CannotRegister{});
      failures_.warn(uptime(), "webhook_registration_failed",
                     {{"error", describe(response, kube::kinds::webhook_configuration,
                                         "get, create and patch")}});
    }
    check_at(uptime() + (response.ok() ? config_check_period
                                       : backoff_.next(runtime(), response.retry_after)));
  }

  const WebhookSettings& settings_;
  ServingCertificate& certificate_;
  WebhookPeers peers_;
  ManagedObject webhook_config_;
  std::string authority_;
  bool is_synced_ = false;
  bool is_registered_ = false;
  bool was_serving_ = false;
  bool has_been_valid_ = false;
  /// `Uptime::max()` while a check is under way.
  Uptime next_check_;
  Backoff backoff_;
  log::ThrottledWarnings failures_;
  log::ThrottledWarnings unreadable_;
  log::ThrottledWarnings expired_;
};

}  // namespace

bool report_expiry(Runtime& runtime, Time expiry, log::ThrottledWarnings& warnings) {
  runtime.metrics(metric::certificate_expiry).Set(to_seconds(expiry.time_since_epoch()));
  if (runtime.clock.now() < expiry) {
    runtime.health.set_readiness("certificate", {});
    return true;
  }
  warnings.warn(runtime.clock.uptime(), "certificate_expired", {{"at", kube::format_time(expiry)}});
  runtime.health.set_readiness("certificate", fail(expired_at(expiry)));
  return false;
}

msg::WebhookConfigReconciler spawn_webhook_config_reconciler(const Context& context,
                                                             const WebhookSettings& settings,
                                                             ServingCertificate& certificate,
                                                             WebhookPeers peers) {
  return context.system.spawn<WebhookConfigReconcilerActor>(context, &settings, &certificate,
                                                            std::move(peers));
}

}  // namespace plumb::actors
