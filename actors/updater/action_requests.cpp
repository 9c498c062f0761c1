#include "actors/updater/action_requests.hpp"

#include <algorithm>
#include <mutex>

#include "actors/telemetry/log.hpp"
#include "kube/api/access_review.hpp"
#include "kube/api/deletion.hpp"
#include "kube/api/dry_run_vpa.hpp"
#include "kube/api/object.hpp"
#include "kube/base/text.hpp"
#include "kube/client/dry_run_requests.hpp"
#include "kube/client/failure.hpp"
#include "kube/client/usage_requests.hpp"
#include "sizing/update/memory_guard.hpp"
#include "sizing/update/resize_changes.hpp"

namespace plumb::actors {
namespace {

using sizing::Outcome;

/// The same fault must read the same for every pod, or the VPA's status would change with each.
Name without_name_of(const kube::Pod& pod, const std::string& explanation) {
  const auto quoted = fmt::format(" {:?}", pod.meta.key.name.view());
  return Name{kube::replace_all(explanation, quoted, "")};
}

/// The API server gives the budget's name only inside a message, beside counts that change.
Name budget_named_in(std::string_view sentence) {
  kube::Scanner input{sentence};
  if (!input.skip("The disruption budget ")) return Name{fmt::format("({})", sentence)};
  return Name{input.take_while([](char c) { return c != ' '; })};
}

Outcome failed_outcome(const kube::Pod& pod, const kube::Response& response,
                       std::string_view verbs) {
  const bool is_unknown = response.failure == kube::Failure::none
                              ? response.status >= 500 || response.status == 408
                              : response.failure != kube::Failure::unsent;
  return {is_unknown ? Outcome::Type::unknown : Outcome::Type::postponed,
          sizing::holds::RequestFailed{
              without_name_of(pod, describe(response, kube::kinds::pod, verbs))},
          response.is_transient() || response.is_conflict(),
          std::min<Duration>(response.retry_after.value_or(0s), 1min), lacks_permission(response)};
}

Outcome eviction_outcome(const sizing::Action& action, const kube::Response& response) {
  const auto& pod = *action.pod;
  const bool is_eviction = action.method == sizing::UpdateMethod::eviction;
  const auto status = status_of(response);
  const auto* const budget = status.cause("DisruptionBudget");
  auto outcome = failed_outcome(pod, response, "create (on the eviction subresource)");
  if (budget || status.message.find("more than one PodDisruptionBudget") != std::string::npos) {
    outcome.type = Outcome::Type::postponed;
    outcome.cause = sizing::holds::DisruptionBudget{
        budget ? budget_named_in(budget->message) : Name{}, !pod.ready_since,
        is_eviction && action.other_mode_would_help, !is_eviction};
    outcome.is_transient = false;
  } else if (response.is_not_found() || response.is_conflict()) {
    // The pod is gone or has been replaced, though the cache still shows it as available.
    outcome.type = Outcome::Type::unknown;
  }
  return outcome;
}

Outcome resize_outcome(const sizing::Action& action, const kube::Response& response) {
  const auto& pod = *action.pod;
  constexpr std::string_view verbs = "patch (on the resize subresource too)";
  auto outcome = failed_outcome(pod, response, verbs);
  // A 404 that names no pod comes from a server without in-place resizing.
  if (response.is_not_found() && !status_of(response).name.empty()) {
    outcome.type = Outcome::Type::unknown;
  } else if (!outcome.is_transient) {
    // A full quota may have room later, and has none for a replacement either.
    const bool lacks_quota =
        status_of(response).message.find("exceeded quota") != std::string::npos;
    outcome.type = lacks_quota ? Outcome::Type::postponed : Outcome::Type::refused;
    outcome.cause = sizing::holds::ResizeRefused{
        without_name_of(pod, describe(response, kube::kinds::pod, verbs)),
        action.other_mode_would_help};
  }
  return outcome;
}

/// A pod that is not Ready uses no budget, so it is disrupted only if the cache is right about
/// that.
kube::Request request_for(const sizing::Action& action) {
  const auto& pod = *action.pod;
  if (action.method == sizing::UpdateMethod::eviction) {
    return {.method = kube::Method::post,
            .path = kube::kinds::pod.path(pod.meta.key, "eviction"),
            .body = encode_eviction(pod.meta, !pod.ready_since),
            .lane = lane_for(action)};
  }
  return {.method = kube::Method::patch,
          .path = kube::kinds::pod.path(pod.meta.key, "resize"),
          .body = encode_resize(pod, action.changes),
          .content_type = kube::media::json_patch,
          .lane = lane_for(action)};
}

kube::Request annotation_request_for(const sizing::Action& action) {
  return {.method = kube::Method::patch,
          .path = kube::kinds::pod.path(action.pod->meta.key),
          .body = encode_resize_annotations(*action.pod, action.ended_boosts),
          .content_type = kube::media::merge_patch};
}

Outcome outcome_of(const sizing::Action& action, const kube::Response& response) {
  const bool is_eviction = action.method == sizing::UpdateMethod::eviction;
  if (!response.ok()) {
    return is_eviction ? eviction_outcome(action, response) : resize_outcome(action, response);
  }
  if (is_eviction) return {};
  const auto after = kube::parse_as<kube::PodPtr>(kube::kinds::pod, response.body);
  if (after && (*after)->meta.version == action.pod->meta.version) {
    return {Outcome::Type::refused,
            sizing::holds::ResizeRefused{Name{"it was accepted, but a webhook undid it"},
                                         action.other_mode_would_help}};
  }
  return {.generation = after ? (*after)->meta.generation : 0};
}

using OnOutcome = std::function<void(const Outcome&)>;

/// Only the end of a boost needs RBAC to patch pods. Other resized pods are annotated for people to
/// see, as upstream does, only if RBAC allows it.
void annotate_resized_pod(const sizing::Action& action, const RequestOptions& options,
                          const Caller& call, const std::function<void()>& done) {
  // If this fails, a boost's annotation is still there, and the next plan removes it.
  const auto annotate_if = [=](bool is_allowed) {
    if (is_allowed) {
      call(annotation_request_for(action), [done](const kube::Response&) { done(); });
    } else {
      done();
    }
  };
  const auto& ns = action.pod->meta.key.ns;
  if (const auto known = action.ended_boosts.empty() ? options.annotation_access->find(ns) : true) {
    annotate_if(*known);
    return;
  }
  call({.method = kube::Method::post,
        .path = kube::kinds::own_access_review.path(),
        .body = kube::encode_own_access_review({"patch", &kube::kinds::pod, {.ns = ns}})},
       [=](const kube::Response& review) {
         const bool is_allowed = kube::access_is_allowed(review.body);
         if (review.ok()) options.annotation_access->set(ns, is_allowed);
         annotate_if(is_allowed);
       });
}

void send_action(const sizing::Action& action, const RequestOptions& options, const Caller& call,
                 const OnOutcome& done) {
  const bool only_annotates =
      action.method == sizing::UpdateMethod::in_place && action.changes.empty();
  call(only_annotates ? annotation_request_for(action) : request_for(action),
       [=](const kube::Response& response) {
         const auto outcome = outcome_of(action, response);
         if (outcome.type != Outcome::Type::accepted ||
             action.method == sizing::UpdateMethod::eviction || only_annotates ||
             action.confirms_limit) {
           done(outcome);
           return;
         }
         annotate_resized_pod(action, options, call, [=] { done(outcome); });
       });
}

/// Nothing if the resize may go ahead. If usage cannot be read, the kubelet decides.
std::optional<Outcome> outcome_of_usage(const sizing::Action& action,
                                        const kube::Response& response) {
  const auto cause = [&] { return describe(response, kube::kinds::pod_metrics, "get"); };
  if (response.is_transient()) {
    return Outcome{Outcome::Type::postponed,
                   sizing::holds::RequestFailed{without_name_of(*action.pod, cause())}, true};
  }
  if (response.is_forbidden()) {
    static std::once_flag said;
    std::call_once(said, [&] {
      log::warning("feature_off", {{"effect", "a lower memory limit is not checked against usage"},
                                   {"cause", cause()}});
    });
  }
  const auto usage = kube::parse_pod_metrics(response.body);
  auto hold = response.ok() && usage ? sizing::check_memory_limits(action, *usage) : std::nullopt;
  if (!hold) return std::nullopt;
  return Outcome{Outcome::Type::postponed, std::move(hold)};
}

/// If RBAC forbids evictions, no PodDisruptionBudget can be checked, and the restart goes ahead.
std::optional<Outcome> outcome_of_dry_run(const sizing::Action& restart,
                                          const kube::Response& response) {
  if (response.ok() || lacks_permission(response)) return std::nullopt;
  auto outcome = eviction_outcome(restart, response);
  outcome.type = Outcome::Type::postponed;
  return outcome;
}

/// The gate has just checked the webhook, so only a dry-run pod that is not mutated stops this.
std::optional<Outcome> outcome_of_webhook_check(const Name& own_webhook,
                                                const sizing::Action& eviction,
                                                const kube::Response& response) {
  if (!response.ok() || kube::dry_run_vpa_was_mutated(response.body, own_webhook))
    return std::nullopt;
  return Outcome{Outcome::Type::postponed,
                 sizing::holds::WebhookSkipped{false, eviction.other_mode_would_help}};
}

/// A request whose answer may stop an action.
struct Precheck {
  kube::Request request;
  std::function<std::optional<Outcome>(const sizing::Action&, const kube::Response&)> judge;
};

std::vector<Precheck> prechecks_of(const sizing::Action& action, const RequestOptions& options) {
  const auto& pod = *action.pod;
  constexpr Duration timeout = 10s;
  std::vector<Precheck> checks;
  if (action.method == sizing::UpdateMethod::eviction) {
    if (options.checks_selector) {
      checks.push_back(
          {kube::dry_run_vpa_request(pod.meta.key.ns, lane_for(action), timeout, pod.labels),
           std::bind_front(outcome_of_webhook_check, options.own_webhook)});
    }
    return checks;
  }
  if (sizing::lowers_a_memory_limit(pod, action.changes)) {
    checks.push_back({{.path = kube::kinds::pod_metrics.path(pod.meta.key), .timeout = timeout},
                      outcome_of_usage});
  }
  if (action.asks_budget_first) {
    checks.push_back({kube::dry_run_request(kube::kinds::pod.path(pod.meta.key, "eviction"),
                                            encode_eviction(pod.meta), lane_for(action), timeout),
                      outcome_of_dry_run});
  }
  return checks;
}

void send_after(std::vector<Precheck> checks, const sizing::Action& action,
                const RequestOptions& options, const Caller& call, const OnOutcome& done) {
  if (checks.empty()) {
    send_action(action, options, call, done);
    return;
  }
  auto next = std::move(checks.front());
  checks.erase(checks.begin());
  call(std::move(next.request), [=, judge = next.judge](const kube::Response& response) {
    if (const auto outcome = judge(action, response)) {
      done(*outcome);
    } else {
      send_after(checks, action, options, call, done);
    }
  });
}

}  // namespace

kube::Lane lane_for(const sizing::Action& action) {
  return action.need.is_urgent() ? kube::Lane::urgent : kube::Lane::normal;
}

void carry_out(const sizing::Action& action, const RequestOptions& options, const Caller& call,
               const OnOutcome& done) {
  send_after(prechecks_of(action, options), action, options, call, done);
}

}  // namespace plumb::actors
