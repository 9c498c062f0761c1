#include "cli/doctor/checks.hpp"
#include "kube/api/dry_run_vpa.hpp"
#include "kube/base/json.hpp"
#include "kube/client/dry_run_requests.hpp"
#include "kube/client/failure.hpp"

namespace plumb::cli::doctor {
namespace {

constexpr kube::Kind endpoint_slice{"discovery.k8s.io", "v1", "endpointslices", "EndpointSlice"};

/// The API server gives a webhook 30 s at most.
constexpr Duration dry_run_timeout = 35s;
constexpr std::size_t most_dry_runs = 5;

bool is_known_to_lack_endpoints(const kube::ObjectKey& service, Api& api) {
  bool has_ready = false;
  const auto listed = api.list(
      {&endpoint_slice, service.ns, "", "kubernetes.io/service-name=" + service.name.str()},
      [&](const kube::Json& slice) {
        for (const auto endpoint : slice["endpoints"].items()) {
          const auto ready = endpoint["conditions"]["ready"];
          has_ready = has_ready || !ready || ready.flag();
        }
      });
  return listed && !has_ready;
}

class WebhookCheck {
 public:
  WebhookCheck(const ClusterState& cluster, const Component& component, Api& api)
      : cluster_(cluster),
        component_(component),
        webhook_(cluster.webhook_of(component)),
        api_(api) {}

  Finding judge() const {
    const auto register_again = fmt::format(
        "Plumb registers it unless --register-webhook is false; read {}", component_.log_hint());
    if (cluster_.webhooks && !webhook_) {
      return {Verdict::failed, "no MutatingWebhookConfiguration has the webhook", register_again};
    }
    if (webhook_ && !webhook_->has_rule_for_pods) {
      return {Verdict::failed,
              fmt::format("the webhook configuration {} has no rule for pods", webhook_->name),
              "Delete the configuration. " + register_again};
    }
    auto namespaces = cluster_.namespaces_in(component_.settings().scope);
    if (webhook_)
      std::erase_if(namespaces, [this](const Name& ns) { return !webhook_->covers(ns); });
    namespaces.resize(std::min(namespaces.size(), most_dry_runs));

    std::optional<Finding> first_skipped;
    for (const auto& ns : namespaces) {
      auto finding = dry_run_in(ns);
      if (finding.verdict != Verdict::skipped) return finding;
      if (!first_skipped) first_skipped = std::move(finding);
    }
    return first_skipped.value_or(Finding{
        Verdict::skipped, "the webhook was not checked: no namespace that it covers is known",
        "Name one with -n"});
  }

 private:
  Finding dry_run_in(const Name& ns) const {
    const auto response =
        api_.send(kube::dry_run_vpa_request(ns, kube::Lane::normal, dry_run_timeout));
    const auto own = component_.settings().updater ? component_.settings().own_webhook() : Name{};
    // The settings of an installation that was found by its Leases are only a guess.
    const auto expected = component_.source == Component::Source::leases ? Name{} : own;
    if (response.ok() && kube::dry_run_vpa_was_mutated(response.body, expected)) {
      if (const auto* const other = expected.empty() ? other_webhook_in(ns) : nullptr) {
        return {Verdict::skipped,
                fmt::format(
                    "a dry run in the namespace {} was changed, but perhaps by the webhook of {}",
                    ns, other->name)};
      }
      return {
          Verdict::passed,
          fmt::format("the API server reaches it: a dry run in the namespace {} was changed", ns)};
    }
    if (kube::lacks_permission(response)) {
      const Permission permission{"create", kube::kinds::vpa.qualified_plural(), ns};
      return unchecked("the webhook was not checked with a dry run",
                       ApiError::forbidden(permission, response));
    }
    auto cause = response.ok() ? "it came back unchanged" : kube::describe(response);
    if (response.ok() && kube::dry_run_vpa_was_mutated(response.body)) {
      if (!kube::dry_run_vpa_names_an_installation(response.body) && !other_webhook_in(ns)) {
        return {Verdict::skipped,
                fmt::format("a dry run in the namespace {} was changed by a webhook that does not "
                            "name its installation, such as that of Plumb 0.1.0",
                            ns),
                "Check again after the upgrade"};
      }
      cause = "only the webhook of another installation answered";
    }
    if (!response.ok() && !response.is_transient()) {
      return {Verdict::skipped,
              fmt::format("a dry run in the namespace {} was refused: {}", ns, cause)};
    }
    return {
        Verdict::failed,
        fmt::format("a dry run in the namespace {} did not get through the webhook, so new pods "
                    "are not sized: {}",
                    ns, cause),
        remedy()};
  }

  const VpaWebhook* other_webhook_in(const Name& ns) const {
    if (!webhook_) return nullptr;
    const auto found = std::ranges::find_if(*cluster_.webhooks, [&](const VpaWebhook& one) {
      return &one != webhook_ && one.covers(ns);
    });
    return found == cluster_.webhooks->end() ? nullptr : &*found;
  }

  std::string remedy() const {
    if (webhook_ && !webhook_->service.name.empty() &&
        is_known_to_lack_endpoints(webhook_->service, api_)) {
      return fmt::format(
          "The Service {} has no ready endpoint. Check that it exists, that its selector matches "
          "Plumb's pods, and that they are Ready",
          webhook_->service);
    }
    return fmt::format(
        "{1}Let the API server reach port {0} of Plumb's pods. On EKS with a custom CNI, run them "
        "with hostNetwork: true. On a private GKE cluster, open port {0} in the firewall from the "
        "control plane to the nodes. Otherwise look for a NetworkPolicy, or for a serving "
        "certificate "
        "that the configuration's CA has not signed; the API server logs the cause as \"failed "
        "calling webhook\"",
        component_.options.webhook->address.port,
        cluster_.components.empty()
            ? "First check whether Plumb is meant to size pods in this namespace. "
            : "");
  }

  const ClusterState& cluster_;
  const Component& component_;
  const VpaWebhook* webhook_;
  Api& api_;
};

/// For an updater beside upstream's webhook, and for an installation that the caller cannot see.
std::optional<Component> assumed_webhook(const ClusterState& cluster) {
  const auto found = std::ranges::find_if(cluster.components, [](const Component& one) {
    const auto& settings = one.settings();
    return settings.updater && settings.updater->needs_webhook_lease && !settings.is_dry_run;
  });
  const bool is_needed = found != cluster.components.end();
  if (!is_needed && !cluster.components.empty()) return std::nullopt;
  auto assumed = component_of(*command_named("admission-controller"), {},
                              is_needed ? found->settings().webhook_lease.ns : Name{"kube-system"});
  assumed.source = Component::Source::leases;
  if (is_needed) assumed.options.settings.scope = found->settings().scope;
  return assumed;
}

}  // namespace

Findings check_webhook(const ClusterState& cluster, Api& api) {
  Findings findings;
  for (const auto& component : cluster.components) {
    if (component.settings().webhook)
      findings.push_back(WebhookCheck{cluster, component, api}.judge());
  }
  if (!findings.empty()) return findings;
  if (const auto assumed = assumed_webhook(cluster))
    return {WebhookCheck{cluster, *assumed, api}.judge()};
  return {{Verdict::passed, "none is needed, since this installation replaces no pods"}};
}

}  // namespace plumb::cli::doctor
