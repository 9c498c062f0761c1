#include <set>

#include "actors/admission/children.hpp"
#include "kube/api/dry_run_vpa.hpp"
#include "kube/client/dry_run_requests.hpp"
#include "kube/client/failure.hpp"
#include "sizing/admission/webhook_config_owner.hpp"

namespace plumb::actors {
namespace {

class WebhookConfigGuardActor final : public Actor<msg::WebhookConfigGuard> {
 public:
  WebhookConfigGuardActor(caf::actor_config& config, const Context& context,
                          const Settings* settings, msg::Elector elector)
      : Actor(config, "registration_guard", context),
        settings_(*settings),
        elector_(std::move(elector)),
        is_aside_(settings->webhook->yields_to_other_installations()) {
    if (is_aside_) set_readiness(fail("the webhook configuration has not been read yet"));
  }

 private:
  static constexpr Duration between_checks = 5s;

  /// One check of whether another installation is running.
  struct Check {
    caf::typed_response_promise<msg::Permission> promise;
    std::set<kube::ObjectKey> leases;
    std::set<Name> dry_run_namespaces;
    /// A request succeeded that would have detected a running webhook.
    bool is_conclusive = false;
    /// A request failed that may work next time.
    bool has_transient_failure = false;
    std::string last_failure;
  };

  Behavior make_behavior() override {
    return {
        [this](const msg::MayRegister& request) {
          Check check{make_response_promise<msg::Permission>()};
          auto promise = check.promise;
          if (may_overwrite(request)) {
            permit(check);
          } else {
            plan(check, *request.stored);
            proceed(std::move(check));
          }
          return promise;
        },
        [this](const msg::CannotRegister&) {
          if (!has_refused_) stand_aside(false);
        },
    };
  }

  void release() override { elector_ = nullptr; }

  const kube::WebhookConfiguration& wanted() const { return *settings_.webhook->configuration; }

  bool may_overwrite(const msg::MayRegister& request) const {
    return !settings_.webhook->yields_to_other_installations() || !request.stored ||
           sizing::is_own_webhook_config(*request.stored, request.trusts_us, wanted(),
                                         settings_.own_namespace);
  }

  /// A webhook has its Lease in the namespace of its Service. RBAC may deny reading that Lease, so
  /// the check also sends a dry run through the webhook.
  void plan(Check& check, const kube::StoredWebhook& stored) const {
    auto usual = Settings{}.webhook_lease;
    const auto* const service = std::get_if<kube::ObjectKey>(&stored.address);
    if (service) usual.ns = service->ns;
    check.leases = {usual};
    if (!service || service->ns == settings_.webhook_lease.ns)
      check.leases.insert(settings_.webhook_lease);
    const auto& scope = settings_.scope;
    check.dry_run_namespaces = {stored.listed_namespace};
    if (!stored.listed_namespace.empty()) return;
    check.dry_run_namespaces = {settings_.own_namespace, Name{"default"}};
    if (!scope.only_namespace.empty()) check.dry_run_namespaces.insert(scope.only_namespace);
    if (!scope.listed_namespaces.empty())
      check.dry_run_namespaces.insert(scope.listed_namespaces.front());
  }

  void proceed(Check check) {
    if (!check.leases.empty()) {
      const auto key = check.leases.extract(check.leases.begin()).value();
      call({.path = kube::kinds::lease.path(key), .lane = kube::Lane::urgent, .timeout = 10s},
           [this, check](const kube::Response& response) { read_lease(check, response); });
    } else if (!check.dry_run_namespaces.empty()) {
      const auto ns = check.dry_run_namespaces.extract(check.dry_run_namespaces.begin()).value();
      // The API server may wait 30 s for a webhook that is gone.
      call(kube::dry_run_vpa_request(ns, kube::Lane::urgent, 35s),
           [this, check](const kube::Response& response) { read_dry_run(check, response); });
    } else {
      conclude(check);
    }
  }

  void read_lease(Check check, const kube::Response& response) {
    const auto lease = kube::parse_as<kube::LeasePtr>(kube::kinds::lease, response.body);
    if (!response.ok() || !lease) {
      note_failure(check, response, kube::kinds::lease, "get");
    } else if (sizing::is_being_renewed(**lease, now())) {
      refuse_as_running(
          check, fmt::format("{} renews the Lease {}", (*lease)->spec.holder, (*lease)->meta.key));
      return;
    } else {
      check.is_conclusive = true;
    }
    proceed(std::move(check));
  }

  void read_dry_run(Check check, const kube::Response& response) {
    if (response.ok() && kube::dry_run_vpa_was_mutated(response.body)) {
      refuse_as_running(check, "a VPA webhook answers a dry run");
      return;
    }
    // The API server returns this error for a dead webhook with `failurePolicy: Fail`.
    if (response.ok() || response.body.find("failed calling webhook") != std::string::npos) {
      check.is_conclusive = true;
    } else {
      note_failure(check, response, kube::kinds::vpa, "create");
    }
    proceed(std::move(check));
  }

  static void note_failure(Check& check, const kube::Response& response, const kube::Kind& kind,
                           std::string_view verb) {
    if (check.has_transient_failure) return;
    check.has_transient_failure = response.is_transient();
    check.last_failure = describe(response, kind, verb);
  }

  /// Two checks must find nothing, because a webhook that has just registered may not be Ready yet.
  void conclude(Check& check) {
    if (check.has_transient_failure || !check.is_conclusive) {
      undetected_since_.reset();
      refuse(check, fmt::format("which may be running ({})", check.last_failure));
      return;
    }
    if (!undetected_since_) undetected_since_ = uptime();
    if (uptime() - *undetected_since_ < between_checks) {
      check.promise.deliver(msg::Permission{*undetected_since_ + between_checks});
      return;
    }
    log::info("webhook_configuration_taken_over", {{"name", wanted().name}});
    permit(check);
  }

  void permit(Check& check) {
    undetected_since_.reset();
    has_refused_ = false;
    stand_aside(false);
    check.promise.deliver(msg::Permission{});
  }

  void refuse_as_running(Check& check, std::string_view evidence) {
    undetected_since_.reset();
    refuse(check, fmt::format("which is running ({})", evidence));
  }

  void refuse(Check& check, std::string_view finding) {
    const auto problem = fmt::format(
        "the MutatingWebhookConfiguration {0} belongs to another VPA installation, {1}. Stop its "
        "updater, recommender and admission controller, and Plumb will take over. If it is "
        "already uninstalled, run: kubectl delete mutatingwebhookconfiguration {0}. To run both "
        "installations, for different namespaces, set --webhook-configuration-name and "
        "--webhook-service",
        wanted().name, finding);
    refusals_.warn(uptime(), "another_installation", {{"error", problem}});
    has_refused_ = true;
    stand_aside(true);
    set_readiness(fail(Error{problem}));
    check.promise.deliver(msg::Permission{uptime() + between_checks});
  }

  void stand_aside(bool is_on) {
    if (std::exchange(is_aside_, is_on) == is_on) return;
    if (!is_on) set_readiness({});
    if (elector_) send(elector_, msg::StandAside{is_on});
  }

  /// The other installation may use the same Service, which must then not send reviews here. The
  /// readiness endpoint reports the failing check whose name sorts first.
  void set_readiness(Result<> readiness) const {
    auto& health = runtime().health;
    health.set_readiness("another installation", has_refused_ ? readiness : Result<>{});
    health.set_readiness("registration", std::move(readiness));
  }

  const Settings& settings_;
  msg::Elector elector_;
  bool is_aside_;
  bool has_refused_ = false;
  std::optional<Uptime> undetected_since_;
  log::ThrottledWarnings refusals_;
};

}  // namespace

msg::WebhookConfigGuard spawn_webhook_config_guard(const Context& context, const Settings& settings,
                                                   msg::Elector elector) {
  return context.system.spawn<WebhookConfigGuardActor>(context, &settings, std::move(elector));
}

}  // namespace plumb::actors
