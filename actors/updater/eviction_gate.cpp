#include <map>

#include "actors/updater/children.hpp"
#include "actors/updater/webhook_probes.hpp"
#include "kube/api/dry_run_vpa.hpp"
#include "kube/client/dry_run_requests.hpp"
#include "kube/client/failure.hpp"
#include "sizing/update/circuit_breaker.hpp"

namespace plumb::actors {
namespace {

/// If Plumb is limited to some namespaces, RBAC may forbid a dry run in any other.
Name namespace_to_probe(const Settings& settings) {
  const auto& scope = settings.scope;
  if (!scope.listed_namespaces.empty()) return scope.listed_namespaces.front();
  if (!scope.only_namespace.empty()) return scope.only_namespace;
  // The webhook is not called in a namespace that Plumb ignores.
  for (const auto& ns : {settings.own_namespace, Name{"default"}, Name{"kube-public"}}) {
    if (scope.covers(ns)) return ns;
  }
  return Name{"kube-node-lease"};
}

class EvictionGateActor final : public Actor<msg::EvictionGate> {
 public:
  EvictionGateActor(caf::actor_config& config, const Context& context, const Settings* settings,
                    msg::HoldListener listener)
      : Actor(config, "eviction_gate", context),
        listener_(std::move(listener)),
        breaker_(std::clamp<Duration>(5 * settings->updater->interval, 5s, 1h)),
        probed_namespace_(namespace_to_probe(*settings)),
        own_webhook_(settings->own_webhook()),
        interval_(settings->updater->interval),
        checks_webhook_(settings->updater->checks_webhook),
        probes_(metrics()) {
    if (settings->webhook && settings->webhook->configuration)
      configuration_ = settings->webhook->configuration->name;
  }

 private:
  /// A namespace whose VPAs no longer want to evict is not checked for ever.
  static constexpr Duration retried_for = 10min;

  using Cause = sizing::holds::WebhookUnavailable::Cause;

  struct PendingRequest {
    msg::MayEvict request;
    caf::typed_response_promise<msg::EvictionsGranted> promise;
  };

  struct FailedCheck {
    Uptime since;
    Uptime last_checked;
  };

  Behavior make_behavior() override {
    probe_if_due();
    return {
        [this](const msg::MayEvict& request) {
          auto promise = make_response_promise<msg::EvictionsGranted>();
          instrumentation().queue(request.vpa);
          check_and_answer({request, promise});
          return promise;
        },
        [this](const msg::ReplacementJudged& news) {
          const bool was_tripped = breaker_.is_tripped();
          breaker_.note(news.vpa, news.finding, now());
          if (was_tripped != breaker_.is_tripped())
            log::warning(was_tripped ? "evictions_resumed" : "evictions_paused");
          follow_breaker();
        },
        [this](msg::EarlierFailures& earlier) {
          breaker_.resume(std::move(earlier.failures), now());
          if (breaker_.hold(now())) log::warning("evictions_paused");
          follow_breaker();
        },
        on_wake([this] {
          follow_breaker();
          retry_failed_checks();
          probe_if_due();
        }),
    };
  }

  void release() override {
    listener_ = nullptr;
    pending_.clear();
    probes_.withdraw();
  }

  /// New pods need the webhook even while no eviction is due.
  void probe_if_due() {
    if (!checks_webhook_ || !is_due(next_probe_)) return;
    next_probe_ = Uptime::max();
    check_webhook(probed_namespace_, [this](std::optional<Cause> problem) {
      problem ? probes_.note_failure(probed_namespace_, hold_for(*problem), uptime())
              : probes_.note_success();
      next_probe_ = std::max(uptime() + interval_, forbidden_until_);
      wake_at(next_probe_);
    });
  }

  sizing::Hold hold_for(Cause cause) const {
    return sizing::holds::WebhookUnavailable{cause, {{}, configuration_}};
  }

  void follow_breaker() {
    const auto changes_at = breaker_.changes_at(now());
    if (changes_at) wake_at(uptime() + (*changes_at - now()));
    if (std::exchange(announced_, changes_at) == changes_at) return;
    send(listener_, msg::SetHold{msg::SetHold::Source::breaker, {}, breaker_.hold(now())});
  }

  void check_and_answer(PendingRequest pending) {
    const auto ns = pending.request.vpa.ns;
    if (breaker_.hold(now()) || failed_checks_.contains(ns) || !checks_webhook_ ||
        uptime() < forbidden_until_) {
      answer(pending);
      return;
    }
    auto& requests = pending_[ns];
    requests.push_back(std::move(pending));
    if (requests.size() > 1) return;
    check_webhook(ns, [this, ns](std::optional<Cause> problem) {
      if (problem) note_failed_check(ns, *problem);
      const auto waited = pending_.extract(ns);
      for (auto& waiting : waited.mapped()) answer(waiting);
    });
  }

  void answer(PendingRequest& pending) {
    const auto& [vpa, wanted] = pending.request;
    const tracing::CauseScope cause_scope{
        instrumentation().unqueue(vpa, "the check of the webhook")};
    const auto granted = failed_checks_.contains(vpa.ns) ? 0 : breaker_.admit(vpa, wanted, now());
    follow_breaker();
    pending.promise.deliver(msg::EvictionsGranted{
        granted, checks_webhook_ && uptime() >= forbidden_until_ && configuration_.empty(),
        failed_checks_.contains(vpa.ns)});
  }

  /// Sends a dry run through the webhook. `then` gets nothing if it works, or cannot be checked.
  void check_webhook(const Name& ns, std::function<void(std::optional<Cause>)> then) {
    call(kube::dry_run_vpa_request(ns, kube::Lane::urgent, 8s),
         [this, then = std::move(then)](const kube::Response& response) { then(judge(response)); });
  }

  std::optional<Cause> judge(const kube::Response& response) {
    if (response.ok()) {
      if (kube::dry_run_vpa_was_mutated(response.body, own_webhook_)) return {};
      return Cause::not_called;
    }
    if (response.is_transient()) return Cause::dry_run_failed;
    // A policy or a quota may refuse the dry run in one namespace only.
    if (kube::lacks_permission(response)) forbidden_until_ = uptime() + 10min;
    if (!std::exchange(has_said_forbidden_, true)) {
      log::warning("feature_off", {{"effect", "the webhook is not checked before an eviction"},
                                   {"cause", describe(response, kube::kinds::vpa, "create")}});
    }
    return {};
  }

  void note_failed_check(const Name& ns, Cause cause) {
    failed_checks_[ns] = {uptime(), uptime()};
    const auto hold = hold_for(cause);
    failures_.warn(uptime(), "webhook_unreachable",
                   {{"namespace", ns}, {"effect", sizing::describe(hold)}});
    send(listener_, msg::SetHold{msg::SetHold::Source::webhook_check, ns, hold});
    if (failed_checks_.size() == 1) next_retry_ = uptime() + backoff_.next(runtime());
    retry_failed_checks();
  }

  /// One namespace at a time. When one recovers, each of the others is checked again as soon as
  /// it wants to evict.
  void retry_failed_checks() {
    if (failed_checks_.empty() || is_retrying_ || !is_due(next_retry_)) return;
    auto& [ns, oldest] = *std::ranges::min_element(
        failed_checks_, {}, [](const auto& one) { return one.second.last_checked; });
    oldest.last_checked = uptime();
    is_retrying_ = true;
    check_webhook(ns, [this](std::optional<Cause> problem) {
      is_retrying_ = false;
      if (!problem) {
        backoff_.reset();
        log::info("webhook_reachable");
      }
      std::erase_if(failed_checks_, [&](const auto& one) {
        const bool is_released = !problem || uptime() - one.second.since > retried_for;
        if (is_released)
          send(listener_, msg::SetHold{msg::SetHold::Source::webhook_check, one.first});
        return is_released;
      });
      if (!failed_checks_.empty()) next_retry_ = uptime() + backoff_.next(runtime());
      retry_failed_checks();
    });
  }

  msg::HoldListener listener_;
  sizing::CircuitBreaker breaker_;
  std::optional<Time> announced_;

  Name probed_namespace_;
  Name configuration_;
  Name own_webhook_;
  Duration interval_;
  bool checks_webhook_;
  Uptime next_probe_;
  WebhookProbes probes_;
  Uptime forbidden_until_;
  bool has_said_forbidden_ = false;
  /// Both are by namespace.
  std::map<Name, std::vector<PendingRequest>> pending_;
  std::map<Name, FailedCheck> failed_checks_;
  bool is_retrying_ = false;
  Uptime next_retry_;
  Backoff backoff_;
  log::ThrottledWarnings failures_;
};

}  // namespace

msg::EvictionGate spawn_eviction_gate(const LeaderContext& leader, msg::HoldListener listener) {
  return leader.base.system.spawn<EvictionGateActor>(leader.base, &leader.settings,
                                                     std::move(listener));
}

}  // namespace plumb::actors
