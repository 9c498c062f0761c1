#include "actors/admission/children.hpp"
#include "actors/admission/managed_object.hpp"
#include "kube/client/failure.hpp"
#include "kube/tls/rotation.hpp"

namespace plumb::actors {
namespace {

/// Each round reads the MutatingWebhookConfiguration and then the Secret. It makes at most one
/// write, with the `resourceVersion` that it read. All replicas can therefore run this at the same
/// time, and none writes a stale `caBundle`.
class CertificateRotatorActor final : public Actor<msg::CertificateRotator> {
 public:
  CertificateRotatorActor(caf::actor_config& config, const Context& context,
                          const WebhookSettings* settings, CertificateIssuer* issuer,
                          WebhookPeers peers)
      : Actor(config, "certificate_keeper", context),
        wanted_(*settings->configuration),
        lifetime_(settings->own_certificates->lifetime),
        issuer_(*issuer),
        peers_(std::move(peers)),
        webhook_config_(kube::kinds::webhook_configuration, {{}, wanted_.name}),
        secret_(kube::kinds::secret, settings->own_certificates->secret) {}

 private:
  /// During an upgrade, old and new replicas may disagree about the configuration or the host.
  static constexpr Duration between_overwrites = 10s;
  static constexpr Duration between_rounds = 100ms;

  struct StoredConfig {
    std::optional<kube::StoredWebhook> webhook;
    std::string shape;

    std::string bundle() const { return webhook ? webhook->bundle : ""; }
    bool trusts(const std::optional<kube::ServingPair>& pair) const {
      return pair && !pair->authority.empty() &&
             bundle().find(pair->authority) != std::string::npos;
    }
  };

  Behavior make_behavior() override {
    runtime().health.set_readiness("certificate", fail("the webhook has no certificate yet"));
    ask<msg::Done>(peers_.index, msg::AwaitSync{}, [this](std::optional<msg::Done> synced) {
      if (synced) finish_round(uptime());
    });
    return {
        [this](const msg::LookAgain&) { schedule_round(uptime() + between_rounds); },
        [this](const msg::StopMending&) { is_stopping_ = true; },
        on_wake([this] { begin_round(); }),
    };
  }

  void release() override { peers_ = {}; }

  void schedule_round(Uptime due) {
    next_round_ = std::min(next_round_, due);
    wake_at(next_round_);
  }

  void finish_round(Uptime next = Uptime::max()) {
    is_busy_ = false;
    const auto period = std::min<Duration>(kube::rotation_overlap(lifetime_) / 2, 30s);
    schedule_round(std::min(next, uptime() + period));
    if (!served_) return;
    const bool is_serving = report_expiry(runtime(), served_->expires, expired_) && !is_refused_;
    if (is_serving != std::exchange(was_serving_, is_serving))
      send(peers_.heartbeat, msg::SetServing{is_serving});
  }

  void begin_round() {
    if (is_busy_ || is_stopping_ || !is_due(next_round_)) return;
    is_busy_ = true;
    next_round_ = Uptime::max();
    watch(webhook_config_);
    watch(secret_);
    read(webhook_config_, [this](const std::string& configuration) {
      const StoredConfig config{kube::parse_stored_webhook(configuration),
                                kube::parse_webhook_shape(configuration).value_or("")};
      read(secret_, [this, config](const std::string& secret) {
        ask_guard(config, kube::parse_keyring(secret).value_or(kube::Keyring{}));
      });
    });
  }

  void watch(ManagedObject& object) {
    auto request =
        object.begin_watch(uptime(), [self = handle()] { caf::anon_send(self, msg::LookAgain{}); });
    if (!request) return;
    call(std::move(*request), [this, &object](const kube::Response& response) {
      object.end_watch();
      if (response.ok()) schedule_round(uptime());
      if (!response.is_forbidden() || std::exchange(has_logged_forbidden_, true)) return;
      log::warning("feature_off", {{"effect",
                                    "Plumb takes up to 30 s to notice a change to its "
                                    "MutatingWebhookConfiguration or Secret"},
                                   {"cause", describe(response, object.kind(), "watch")}});
    });
  }

  void read(ManagedObject& object, std::function<void(const std::string&)> then) {
    call(object.read(), [this, &object, then = std::move(then)](const kube::Response& response) {
      if (response.ok()) {
        object.note_found(response.body);
        then(response.body);
      } else if (!response.is_not_found()) {
        fail_round(object, response);
      } else if (const auto due = object.note_missing(uptime()); uptime() < due) {
        finish_round(due);
      } else {
        write(object, object.create(), [](const std::string&) {});
      }
    });
  }

  void write(const ManagedObject& object, kube::Request request,
             std::function<void(const std::string&)> then) {
    if (is_stopping_) return;
    call(std::move(request),
         [this, &object, then = std::move(then)](const kube::Response& response) {
           if (response.ok()) then(response.body);
           // A conflict means that another replica was first.
           if (response.ok() || response.is_conflict()) {
             finish_round(uptime() + between_rounds);
           } else {
             fail_round(object, response);
           }
         });
  }

  void fail_round(const ManagedObject& object, const kube::Response& response) {
    if (!response.is_transient()) send(peers_.guard, msg::CannotRegister{});
    fail_round(object, describe(response, object.kind(), "get, create and patch"),
               response.retry_after);
  }

  void fail_round(const ManagedObject& object, const std::string& error,
                  std::optional<Duration> retry_after = {}) {
    failures_.warn(
        uptime(), &object == &secret_ ? "certificate_secret_failed" : "webhook_registration_failed",
        {{"name", object.key().name}, {"error", error}});
    finish_round(uptime() + backoff_.next(runtime(), retry_after));
  }

  void ask_guard(const StoredConfig& config, const kube::Keyring& stored) {
    const bool trusts_us = config.trusts(stored.current) || config.trusts(served_);
    ask<msg::Permission>(peers_.guard, msg::MayRegister{config.webhook, trusts_us},
                         [this, config, stored](std::optional<msg::Permission> permission) {
                           if (!permission) return;
                           is_refused_ = permission->ask_again_at.has_value();
                           if (is_refused_) {
                             webhook_config_.note_foreign();
                             finish_round(*permission->ask_again_at);
                           } else {
                             decide(config, stored);
                           }
                         });
  }

  void decide(const StoredConfig& config, kube::Keyring stored) {
    drop_if_unusable(stored.current);
    drop_if_unusable(stored.next);
    if (!stored.current) {
      restore(stored, config);
      return;
    }
    if (std::exchange(known_, stored) != stored) trusted_since_.reset();
    if (config.trusts(stored.current)) serve(*stored.current);

    if (config.bundle() != stored.bundle()) {
      trusted_since_.reset();
      register_webhook();
      return;
    }
    if (!trusted_since_) trusted_since_ = uptime();
    const bool has_drifted = config.shape != last_written_;
    const auto rotated =
        kube::rotate_keyring(stored, uptime() - *trusted_since_, lifetime_, now(), issuer());
    if (has_drifted && uptime() >= next_drift_fix_) {
      if (last_written_) next_drift_fix_ = uptime() + between_overwrites;
      register_webhook();
    } else if (!rotated || *rotated != stored) {
      store(rotated);
    } else {
      backoff_.reset();
      finish_round(has_drifted ? next_drift_fix_ : Uptime::max());
    }
  }

  void restore(const kube::Keyring& stored, const StoredConfig& config) {
    if (uptime() < next_restoring_) {
      finish_round(next_restoring_);
      return;
    }
    next_restoring_ = uptime() + (known_.current ? between_overwrites : Duration{1s});
    store(kube::restore_keyring(stored, known_, config.bundle(), now(), issuer()));
  }

  kube::IssuePair issuer() const {
    return [this] { return issuer_.issue(now(), lifetime_); };
  }

  void drop_if_unusable(std::optional<kube::ServingPair>& pair) {
    if (!pair) return;
    if (const auto expiry = issuer_.verify(*pair, now())) {
      pair->expires = *expiry;
    } else {
      unusable_.warn(uptime(), "certificate_unusable",
                     {{"secret", secret_.key()}, {"error", expiry.error().message}});
      pair.reset();
    }
  }

  void serve(const kube::ServingPair& pair) {
    if (served_ == pair) return;
    const auto outcome = issuer_.show(pair);
    metrics()(metric::certificate_reloads, {{"result", outcome ? "loaded" : "failed"}}).Increment();
    if (outcome) {
      served_ = pair;
      log::info("certificate_reloaded", {{"expires", kube::format_time(pair.expires)}});
    } else {
      unusable_.warn(uptime(), "certificate_reload_failed", {{"error", outcome.error().message}});
    }
  }

  void store(const Result<kube::Keyring>& keyring) {
    if (!keyring) {
      fail_round(secret_, keyring.error().message);
      return;
    }
    write(secret_, secret_.patch(encode_keyring_patch(*keyring, secret_.version())),
          [this, expires = keyring->current->expires,
           has_next = keyring->next.has_value()](const std::string&) {
            log::info("certificates_stored", {{"secret", secret_.key()},
                                              {"expires", kube::format_time(expires)},
                                              {"has_next", has_next}});
          });
  }

  void register_webhook() {
    auto changes =
        encode_webhook_configuration(wanted_, known_.bundle(), webhook_config_.version());
    write(webhook_config_, webhook_config_.patch(std::move(changes)),
          [this](const std::string& saved) {
            last_written_ = kube::parse_webhook_shape(saved).value_or("");
            log::info("webhook_registered", {{"name", wanted_.name}});
          });
  }

  const kube::WebhookConfiguration& wanted_;
  Duration lifetime_;
  CertificateIssuer& issuer_;
  WebhookPeers peers_;
  ManagedObject webhook_config_;
  ManagedObject secret_;

  kube::Keyring known_;
  /// Since when the configuration has had the `caBundle` for `known_`.
  std::optional<Uptime> trusted_since_;
  std::optional<kube::ServingPair> served_;
  /// The configuration that this replica last wrote, with the API server's defaults.
  std::optional<std::string> last_written_;
  Uptime next_drift_fix_;
  Uptime next_restoring_;

  /// Also true until the caches have synced, so that the first review finds its VPA.
  bool is_busy_ = true;
  Uptime next_round_ = Uptime::max();
  bool is_stopping_ = false;
  bool is_refused_ = false;
  bool was_serving_ = false;
  bool has_logged_forbidden_ = false;
  Backoff backoff_;
  log::ThrottledWarnings failures_;
  log::ThrottledWarnings unusable_;
  log::ThrottledWarnings expired_;
};

}  // namespace

msg::CertificateRotator spawn_certificate_rotator(const Context& context,
                                                  const WebhookSettings& settings,
                                                  CertificateIssuer& issuer, WebhookPeers peers) {
  return context.system.spawn<CertificateRotatorActor>(context, &settings, &issuer,
                                                       std::move(peers));
}

}  // namespace plumb::actors
