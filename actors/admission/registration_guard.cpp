#include <set>

#include "actors/admission/children.hpp"
#include "kube/api/dry_run_pod.hpp"
#include "kube/client/dry_run_requests.hpp"
#include "kube/client/failure.hpp"
#include "sizing/admission/registration_owner.hpp"

namespace plumb::actors {
namespace {

class RegistrationGuardActor final : public Actor<msg::RegistrationGuard> {
 public:
  RegistrationGuardActor(caf::actor_config& config, const Context& context,
                         const Settings* settings, msg::Elector elector)
      : Actor(config, "registration_guard", context),
        settings_(*settings),
        elector_(std::move(elector)),
        is_aside_(settings->webhook->yields_to_other_installations()) {
    if (is_aside_) set_readiness(fail("the webhook configuration has not been read yet"));
  }

 private:
  static constexpr Duration between_looks = 5s;

  /// One look for signs of life in another installation.
  struct Look {
    caf::typed_response_promise<msg::Permission> promise;
    std::set<kube::ObjectKey> leases;
    std::set<Name> namespaces_to_probe;
    /// Something has been read that would have shown life.
    bool is_informed = false;
    /// A request failed that may work next time.
    bool is_in_doubt = false;
    std::string last_failure;
  };

  Behavior make_behavior() override {
    return {
        [this](const msg::MayRegister& question) {
          Look look{make_response_promise<msg::Permission>()};
          auto promise = look.promise;
          if (is_free(question)) {
            permit(look);
          } else {
            plan(look, *question.stored);
            proceed(std::move(look));
          }
          return promise;
        },
        [this](const msg::CannotRegister&) {
          if (!has_refused_) stand_aside(false);
        },
    };
  }

  void release() override { elector_ = nullptr; }

  const kube::WebhookConfiguration& wanted() const { return *settings_.webhook->registration; }

  bool is_free(const msg::MayRegister& question) const {
    return !settings_.webhook->yields_to_other_installations() || !question.stored ||
           sizing::is_own_registration(*question.stored, question.trusts_us, wanted(),
                                       settings_.own_namespace);
  }

  /// A webhook has its Lease in the namespace of its Service. RBAC may hide that one, so a dry run
  /// is sent through the webhook too.
  void plan(Look& look, const kube::StoredWebhook& stored) const {
    auto usual = Settings{}.webhook_lease;
    const auto* const service = std::get_if<kube::ObjectKey>(&stored.address);
    if (service) usual.ns = service->ns;
    look.leases = {usual};
    if (!service || service->ns == settings_.webhook_lease.ns)
      look.leases.insert(settings_.webhook_lease);
    const auto& scope = settings_.scope;
    look.namespaces_to_probe = {stored.listed_namespace};
    if (!stored.listed_namespace.empty()) return;
    look.namespaces_to_probe = {settings_.own_namespace, Name{"default"}};
    if (!scope.only_namespace.empty()) look.namespaces_to_probe.insert(scope.only_namespace);
    if (!scope.listed_namespaces.empty())
      look.namespaces_to_probe.insert(scope.listed_namespaces.front());
  }

  void proceed(Look look) {
    if (!look.leases.empty()) {
      const auto key = look.leases.extract(look.leases.begin()).value();
      call({.path = kube::kinds::lease.path(key), .lane = kube::Lane::urgent, .timeout = 10s},
           [this, look](const kube::Response& response) { judge_lease(look, response); });
    } else if (!look.namespaces_to_probe.empty()) {
      const auto ns = look.namespaces_to_probe.extract(look.namespaces_to_probe.begin()).value();
      // The API server may wait 30 s for a webhook that is gone.
      call(kube::probe_request(ns, kube::Lane::urgent, 35s),
           [this, look](const kube::Response& response) { judge_probe(look, response); });
    } else {
      conclude(look);
    }
  }

  void judge_lease(Look look, const kube::Response& response) {
    const auto lease = kube::parse_as<kube::LeasePtr>(kube::kinds::lease, response.body);
    if (!response.ok() || !lease) {
      note_failure(look, response, kube::kinds::lease, "get");
    } else if (sizing::is_being_renewed(**lease, now())) {
      refuse_for_life(
          look, fmt::format("{} renews the Lease {}", (*lease)->spec.holder, (*lease)->meta.key));
      return;
    } else {
      look.is_informed = true;
    }
    proceed(std::move(look));
  }

  void judge_probe(Look look, const kube::Response& response) {
    if (response.ok() && kube::dry_run_pod_was_mutated(response.body)) {
      refuse_for_life(look, "a VPA webhook answers a dry run");
      return;
    }
    // The second is what becomes of a dead webhook under `failurePolicy: Fail`.
    if (response.ok() || response.body.find("failed calling webhook") != std::string::npos) {
      look.is_informed = true;
    } else {
      note_failure(look, response, kube::kinds::vpa, "create");
    }
    proceed(std::move(look));
  }

  static void note_failure(Look& look, const kube::Response& response, const kube::Kind& kind,
                           std::string_view verb) {
    if (look.is_in_doubt) return;
    look.is_in_doubt = response.is_transient();
    look.last_failure = describe(response, kind, verb);
  }

  /// One silent look is not enough: a webhook that has just registered may not be Ready yet.
  void conclude(Look& look) {
    if (look.is_in_doubt || !look.is_informed) {
      silent_since_.reset();
      refuse(look, fmt::format("which may be running ({})", look.last_failure));
      return;
    }
    if (!silent_since_) silent_since_ = uptime();
    if (uptime() - *silent_since_ < between_looks) {
      look.promise.deliver(msg::Permission{*silent_since_ + between_looks});
      return;
    }
    log::info("webhook_configuration_taken_over", {{"name", wanted().name}});
    permit(look);
  }

  void permit(Look& look) {
    silent_since_.reset();
    has_refused_ = false;
    stand_aside(false);
    look.promise.deliver(msg::Permission{});
  }

  void refuse_for_life(Look& look, std::string_view evidence) {
    silent_since_.reset();
    refuse(look, fmt::format("which is running ({})", evidence));
  }

  void refuse(Look& look, std::string_view finding) {
    const auto problem = fmt::format(
        "the MutatingWebhookConfiguration {0} belongs to another VPA installation, {1}. Stop its "
        "updater, recommender and admission controller first, and Plumb takes over. If it is gone "
        "already: kubectl delete mutatingwebhookconfiguration {0}. To run beside it in other "
        "namespaces, set --webhook-configuration-name and --webhook-service",
        wanted().name, finding);
    refusals_.warn(uptime(), "another_installation", {{"error", problem}});
    has_refused_ = true;
    stand_aside(true);
    set_readiness(fail(Error{problem}));
    look.promise.deliver(msg::Permission{uptime() + between_looks});
  }

  void stand_aside(bool is_on) {
    if (std::exchange(is_aside_, is_on) == is_on) return;
    if (!is_on) set_readiness({});
    if (elector_) send(elector_, msg::StandAside{is_on});
  }

  /// The Service may be the other installation's too, and must not send reviews here. Of the parts
  /// that are not ready, the first by name is shown.
  void set_readiness(Result<> readiness) const {
    auto& health = runtime().health;
    health.set_readiness("another installation", has_refused_ ? readiness : Result<>{});
    health.set_readiness("registration", std::move(readiness));
  }

  const Settings& settings_;
  msg::Elector elector_;
  bool is_aside_;
  bool has_refused_ = false;
  std::optional<Uptime> silent_since_;
  log::ThrottledWarnings refusals_;
};

}  // namespace

msg::RegistrationGuard spawn_registration_guard(const Context& context, const Settings& settings,
                                                msg::Elector elector) {
  return context.system.spawn<RegistrationGuardActor>(context, &settings, std::move(elector));
}

}  // namespace plumb::actors
