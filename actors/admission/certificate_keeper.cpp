#include "actors/admission/children.hpp"
#include "actors/admission/kept_object.hpp"
#include "kube/client/failure.hpp"
#include "kube/tls/rotation.hpp"

namespace plumb::actors {
namespace {

/// Works in rounds: it reads the registration, then the Secret, and makes at most one write, on the
/// version that it read. So every replica may do so at once, and none registers a stale bundle.
class CertificateKeeperActor final : public Actor<msg::CertificateKeeper> {
 public:
  CertificateKeeperActor(caf::actor_config& config, const Context& context,
                         const WebhookSettings* settings, CertificateMint* mint,
                         RegistrarPeers peers)
      : Actor(config, "certificate_keeper", context),
        wanted_(*settings->registration),
        lifetime_(settings->own_certificates->lifetime),
        mint_(*mint),
        peers_(std::move(peers)),
        registration_(kube::kinds::webhook_configuration, {{}, wanted_.name}),
        secret_(kube::kinds::secret, settings->own_certificates->secret) {}

 private:
  /// During an upgrade, old and new replicas may disagree about the registration or the host.
  static constexpr Duration between_overrulings = 10s;
  static constexpr Duration between_rounds = 100ms;

  /// The registration, as it was read.
  struct Registered {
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
        [this](const msg::LookAgain&) { look_by(uptime() + between_rounds); },
        [this](const msg::StopMending&) { is_stopping_ = true; },
        on_wake([this] { begin_round(); }),
    };
  }

  void release() override { peers_ = {}; }

  void look_by(Uptime due) {
    next_round_ = std::min(next_round_, due);
    wake_at(next_round_);
  }

  void finish_round(Uptime next = Uptime::max()) {
    is_busy_ = false;
    const auto period = std::min<Duration>(kube::rotation_overlap(lifetime_) / 2, 30s);
    look_by(std::min(next, uptime() + period));
    if (!shown_) return;
    const bool is_serving = report_expiry(runtime(), shown_->expires, expired_) && !is_refused_;
    if (is_serving != std::exchange(was_serving_, is_serving))
      send(peers_.heartbeat, msg::SetServing{is_serving});
  }

  void begin_round() {
    if (is_busy_ || is_stopping_ || !is_due(next_round_)) return;
    is_busy_ = true;
    next_round_ = Uptime::max();
    watch(registration_);
    watch(secret_);
    read(registration_, [this](const std::string& configuration) {
      const Registered registered{kube::parse_stored_webhook(configuration),
                                  kube::parse_webhook_shape(configuration).value_or("")};
      read(secret_, [this, registered](const std::string& secret) {
        ask_guard(registered, kube::parse_keyring(secret).value_or(kube::Keyring{}));
      });
    });
  }

  void watch(KeptObject& object) {
    auto request =
        object.begin_watch(uptime(), [self = handle()] { caf::anon_send(self, msg::LookAgain{}); });
    if (!request) return;
    call(std::move(*request), [this, &object](const kube::Response& response) {
      object.end_watch();
      if (response.ok()) look_by(uptime());
      if (!response.is_forbidden() || std::exchange(has_said_forbidden_, true)) return;
      log::warning("feature_off",
                   {{"effect", "a changed registration or Secret is noticed only within 30 s"},
                    {"cause", describe(response, object.kind(), "watch")}});
    });
  }

  void read(KeptObject& object, std::function<void(const std::string&)> then) {
    call(object.read(), [this, &object, then = std::move(then)](const kube::Response& response) {
      if (response.ok()) {
        object.note_found(response.body);
        then(response.body);
      } else if (!response.is_not_found()) {
        give_up(object, response);
      } else if (const auto due = object.note_missing(uptime()); uptime() < due) {
        finish_round(due);
      } else {
        write(object, object.create(), [](const std::string&) {});
      }
    });
  }

  void write(const KeptObject& object, kube::Request request,
             std::function<void(const std::string&)> then) {
    if (is_stopping_) return;
    call(std::move(request),
         [this, &object, then = std::move(then)](const kube::Response& response) {
           if (response.ok()) then(response.body);
           // A conflict means that another replica was first.
           if (response.ok() || response.is_conflict()) {
             finish_round(uptime() + between_rounds);
           } else {
             give_up(object, response);
           }
         });
  }

  void give_up(const KeptObject& object, const kube::Response& response) {
    if (!response.is_transient()) send(peers_.guard, msg::CannotRegister{});
    give_up(object, describe(response, object.kind(), "get, create and patch"),
            response.retry_after);
  }

  void give_up(const KeptObject& object, const std::string& error,
               std::optional<Duration> retry_after = {}) {
    failures_.warn(
        uptime(), &object == &secret_ ? "certificate_secret_failed" : "webhook_registration_failed",
        {{"name", object.key().name}, {"error", error}});
    finish_round(uptime() + backoff_.next(runtime(), retry_after));
  }

  void ask_guard(const Registered& registered, const kube::Keyring& stored) {
    const bool trusts_us = registered.trusts(stored.current) || registered.trusts(shown_);
    ask<msg::Permission>(peers_.guard, msg::MayRegister{registered.webhook, trusts_us},
                         [this, registered, stored](std::optional<msg::Permission> permission) {
                           if (!permission) return;
                           is_refused_ = permission->ask_again_at.has_value();
                           if (is_refused_) {
                             registration_.note_foreign();
                             finish_round(*permission->ask_again_at);
                           } else {
                             decide(registered, stored);
                           }
                         });
  }

  void decide(const Registered& registered, kube::Keyring stored) {
    drop_if_unusable(stored.current);
    drop_if_unusable(stored.next);
    if (!stored.current) {
      restore(stored, registered);
      return;
    }
    if (std::exchange(known_, stored) != stored) trusted_since_.reset();
    if (registered.trusts(stored.current)) show(*stored.current);

    if (registered.bundle() != stored.bundle()) {
      trusted_since_.reset();
      register_webhook();
      return;
    }
    if (!trusted_since_) trusted_since_ = uptime();
    const bool is_misshapen = registered.shape != shape_;
    const auto rotated =
        kube::rotate_keyring(stored, uptime() - *trusted_since_, lifetime_, now(), issuer());
    if (is_misshapen && uptime() >= next_reshaping_) {
      if (shape_) next_reshaping_ = uptime() + between_overrulings;
      register_webhook();
    } else if (!rotated || *rotated != stored) {
      store(rotated);
    } else {
      backoff_.reset();
      finish_round(is_misshapen ? next_reshaping_ : Uptime::max());
    }
  }

  void restore(const kube::Keyring& stored, const Registered& registered) {
    if (uptime() < next_restoring_) {
      finish_round(next_restoring_);
      return;
    }
    next_restoring_ = uptime() + (known_.current ? between_overrulings : Duration{1s});
    store(kube::restore_keyring(stored, known_, registered.bundle(), now(), issuer()));
  }

  kube::IssuePair issuer() const {
    return [this] { return mint_.issue(now(), lifetime_); };
  }

  void drop_if_unusable(std::optional<kube::ServingPair>& pair) {
    if (!pair) return;
    if (const auto expiry = mint_.verify(*pair, now())) {
      pair->expires = *expiry;
    } else {
      unusable_.warn(uptime(), "certificate_unusable",
                     {{"secret", secret_.key()}, {"error", expiry.error().message}});
      pair.reset();
    }
  }

  void show(const kube::ServingPair& pair) {
    if (shown_ == pair) return;
    const auto outcome = mint_.show(pair);
    metrics()(metric::certificate_reloads, {{"result", outcome ? "loaded" : "failed"}}).Increment();
    if (outcome) {
      shown_ = pair;
      log::info("certificate_reloaded", {{"expires", kube::format_time(pair.expires)}});
    } else {
      unusable_.warn(uptime(), "certificate_reload_failed", {{"error", outcome.error().message}});
    }
  }

  void store(const Result<kube::Keyring>& keyring) {
    if (!keyring) {
      give_up(secret_, keyring.error().message);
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
    auto changes = encode_webhook_configuration(wanted_, known_.bundle(), registration_.version());
    write(registration_, registration_.patch(std::move(changes)), [this](const std::string& saved) {
      shape_ = kube::parse_webhook_shape(saved).value_or("");
      log::info("webhook_registered", {{"name", wanted_.name}});
    });
  }

  const kube::WebhookConfiguration& wanted_;
  Duration lifetime_;
  CertificateMint& mint_;
  RegistrarPeers peers_;
  KeptObject registration_;
  KeptObject secret_;

  kube::Keyring known_;
  /// Since when the registration has been seen with the bundle of `known_`.
  std::optional<Uptime> trusted_since_;
  std::optional<kube::ServingPair> shown_;
  /// What the API server made of this replica's last registration, defaults included.
  std::optional<std::string> shape_;
  Uptime next_reshaping_;
  Uptime next_restoring_;

  /// Also until the caches are whole, so that the first review finds its VPA.
  bool is_busy_ = true;
  Uptime next_round_ = Uptime::max();
  bool is_stopping_ = false;
  bool is_refused_ = false;
  bool was_serving_ = false;
  bool has_said_forbidden_ = false;
  Backoff backoff_;
  log::ThrottledWarnings failures_;
  log::ThrottledWarnings unusable_;
  log::ThrottledWarnings expired_;
};

}  // namespace

msg::CertificateKeeper spawn_certificate_keeper(const Context& context,
                                                const WebhookSettings& settings,
                                                CertificateMint& mint, RegistrarPeers peers) {
  return context.system.spawn<CertificateKeeperActor>(context, &settings, &mint, std::move(peers));
}

}  // namespace plumb::actors
