// Checks that Plumb is installed, and that its CRDs are served.

#include "cli/doctor/checks.hpp"
#include "kube/base/json.hpp"
#include "kube/client/failure.hpp"

namespace plumb::cli::doctor {
namespace {

constexpr std::string_view how_to_name_it =
    "give its namespace and command line, as in doctor -n NAMESPACE -- run FLAGS";

Finding judge_deployment(const Component& component) {
  const auto ready = fmt::format("{}: {} of {} replicas ready", component.str(),
                                 component.ready_replicas, component.wanted_replicas);
  if (component.wanted_replicas == 0) {
    return {Verdict::failed, component.str() + " is scaled to zero",
            fmt::format("Scale it up, or delete it: kubectl -n {} scale deployment/{} --replicas=2",
                        component.ns(), component.deployment)};
  }
  if (component.ready_replicas >= component.wanted_replicas) return {Verdict::passed, ready};
  auto remedy =
      fmt::format("See kubectl -n {} describe pods, and {}", component.ns(), component.log_hint());
  if (component.runs_entry_point) {
    remedy += fmt::format(". It has no command, so its image must be built with --target {}",
                          component.command->name);
  }
  return {component.ready_replicas == 0 ? Verdict::failed : Verdict::warning, ready, remedy};
}

Finding judge_component(const Component& component) {
  if (component.source == Component::Source::deployment) return judge_deployment(component);
  const bool is_stated = component.source == Component::Source::command_line;
  return {Verdict::passed,
          fmt::format("{}, {}", component.str(),
                      is_stated ? "as stated" : "found by its Lease; default flags are assumed")};
}

/// `-n` may also name the namespace that Plumb runs in, which Plumb need not serve.
bool is_left_out(const Name& ns, const std::vector<Component>& components) {
  return !ns.empty() && !components.empty() &&
         std::ranges::none_of(components, [&](const Component& one) {
           return one.ns() == ns || one.settings().scope.covers(ns);
         });
}

}  // namespace

Finding unchecked(std::string_view what, const ApiError& error) {
  const auto message = fmt::format("{}: {}", what, error.message);
  if (error.missing)
    return {.verdict = Verdict::skipped, .message = message, .missing = error.missing};
  return {Verdict::failed, message, "Check that the API server is healthy, and run doctor again"};
}

kube::Response discover(Api& api, const kube::Kind& kind) {
  return api.send({.path = "/apis/" + kind.api_version(), .timeout = 15s});
}

Finding no_installation() { return {Verdict::skipped, "no installation is known"}; }

Findings check_installation(const ClusterState& cluster, Api&) {
  Findings findings;
  for (const auto& component : cluster.components) {
    findings.push_back(judge_component(component));
    if (component.unread_flags.empty()) continue;
    findings.push_back(
        {Verdict::warning,
         fmt::format("the flags of {} cannot be parsed, so the defaults are assumed: {}",
                     component.str(), component.unread_flags),
         "Fix the flag, or run the version of plumb that is installed"});
  }
  if (is_left_out(cluster.hints.stated_namespace, cluster.components)) {
    findings.push_back(
        {Verdict::warning,
         fmt::format("Plumb leaves the namespace {} out", cluster.hints.stated_namespace),
         "If its VPAs should be served, add it to the installation's namespaces, or stop ignoring "
         "it"});
  }
  if (!findings.empty()) return findings;
  if (!cluster.deployments_unread && cluster.leases) {
    return {{Verdict::failed, "no Deployment runs Plumb, and Plumb holds no Lease",
             fmt::format("Install Plumb. If it runs in another way, {}", how_to_name_it)}};
  }
  auto hidden = cluster.deployments_unread
                    ? unchecked("Plumb was not found", *cluster.deployments_unread)
                    : unchecked("no Deployment runs Plumb, and its Leases were not looked for",
                                cluster.leases.error());
  if (hidden.missing) hidden.remedy = fmt::format("Get that permission, or {}", how_to_name_it);
  return {hidden};
}

Findings check_crds(const ClusterState&, Api& api) {
  const auto response = discover(api, kube::kinds::vpa);
  if (!response.ok() && !response.is_not_found())
    return {unchecked("the CRDs were not checked", {{kube::describe(response)}})};
  std::vector<std::string> absent{"verticalpodautoscalers", "verticalpodautoscalers/status",
                                  "verticalpodautoscalercheckpoints"};
  // If the body cannot be parsed, all three count as absent.
  std::ignore = kube::read_json(response.body, [&](const kube::Json& json) {
    for (const auto served : json["resources"].items()) std::erase(absent, served["name"].text());
  });
  const auto api_version = kube::kinds::vpa.api_version();
  if (absent.empty()) return {{Verdict::passed, api_version + " serves VPAs and checkpoints"}};
  return {{Verdict::failed, fmt::format("{} lacks {}", api_version, fmt::join(absent, ", ")),
           "Install or upgrade the CRDs: kubectl apply --server-side -f deploy/crds"}};
}

}  // namespace plumb::cli::doctor
