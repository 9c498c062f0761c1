#include "cli/doctor/checks.hpp"
#include "config/kind_table.hpp"
#include "kube/api/access_review.hpp"

namespace plumb::cli::doctor {
namespace {

constexpr kube::Kind service_account{"", "v1", "serviceaccounts", "ServiceAccount"};

/// The rule, with only the verbs that are refused.
ApiResult<RbacRule> refused_part(Api& api, const kube::ObjectKey& account, RbacRule rule) {
  for (const auto verb : std::exchange(rule.verbs, {})) {
    const kube::Access access{verb, rule.kind, rule.object, rule.subresource};
    const auto answer =
        api.create(kube::kinds::access_review, {}, encode_access_review(access, account));
    if (!answer) return tl::unexpected(answer.error());
    if (!kube::access_is_allowed(*answer)) rule.verbs.push_back(verb);
  }
  return rule;
}

Finding judge_refusal(const kube::ObjectKey& account, const RbacRule& refused) {
  const auto& [ns, name] = refused.object;
  const Permission permission{
      fmt::to_string(fmt::join(refused.verbs, ", ")),
      name.empty() ? refused.resource() : fmt::format("{} named {}", refused.resource(), name), ns};
  const auto message = fmt::format("the ServiceAccount {} may not {}, so {}", account,
                                   permission.str(), refused.if_forbidden);
  const auto role = ns.empty() ? "a ClusterRole" : fmt::format("a Role in {}", ns);
  if (refused.necessity == Necessity::required) {
    return {
        Verdict::failed, message,
        fmt::format("Grant it in {} that is bound to the account, or apply the chart or {} again",
                    role, refused.manifest)};
  }
  return {Verdict::warning, message, fmt::format("To enable this, grant it in {}", role)};
}

Findings judge_account(const Component& component, bool is_guessed, Api& api) {
  const auto& account = component.account;
  if (const auto stored = api.get(service_account, account);
      !stored && stored.error().response.is_not_found()) {
    if (is_guessed) {
      return {{Verdict::skipped,
               fmt::format("the ServiceAccount of {} is not known", component.str()),
               "Name it with --service-account"}};
    }
    return {{Verdict::failed, fmt::format("the ServiceAccount {} does not exist", account),
             "Create it, or name the correct one with --service-account"}};
  }
  Findings findings;
  std::size_t asked = 0;
  std::size_t granted = 0;
  for (const auto& rule : rbac_rules_for(component.settings())) {
    if (rule.necessity == Necessity::best_effort) continue;
    const auto refused = refused_part(api, account, rule);
    if (!refused)
      return {unchecked(fmt::format("the permissions of {} were not checked", account),
                        refused.error())};
    asked += rule.verbs.size();
    granted += rule.verbs.size() - refused->verbs.size();
    if (!refused->verbs.empty()) findings.push_back(judge_refusal(account, *refused));
  }
  if (std::ranges::count(findings, Verdict::failed, &Finding::verdict) == 0) {
    findings.insert(
        findings.begin(),
        {Verdict::passed,
         fmt::format("the ServiceAccount {} has {} of the {} permissions that plumb {} uses",
                     account, granted, asked, component.command->name)});
  }
  return findings;
}

}  // namespace

Findings check_permissions(const ClusterState& cluster, Api& api) {
  if (cluster.components.empty()) return {no_installation()};
  Findings findings;
  for (const auto& component : cluster.components) {
    const bool is_guessed =
        component.source == Component::Source::leases && cluster.hints.account.empty();
    std::ranges::move(judge_account(component, is_guessed, api), std::back_inserter(findings));
  }
  return findings;
}

}  // namespace plumb::cli::doctor
