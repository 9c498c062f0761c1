#include "cli/doctor/checks.hpp"
#include "cli/doctor/needs.hpp"
#include "kube/api/access_review.hpp"

namespace plumb::cli::doctor {
namespace {

constexpr kube::Kind service_account{"", "v1", "serviceaccounts", "ServiceAccount"};

/// The need, with only the verbs that are refused.
ApiResult<Need> refused_part(Api& api, const kube::ObjectKey& account, Need need) {
  for (const auto verb : std::exchange(need.verbs, {})) {
    const kube::Access access{verb, need.kind, need.object, need.subresource};
    const auto answer =
        api.create(kube::kinds::access_review, {}, encode_access_review(access, account));
    if (!answer) return tl::unexpected(answer.error());
    if (!kube::access_is_allowed(*answer)) need.verbs.push_back(verb);
  }
  return need;
}

Finding judge_refusal(const kube::ObjectKey& account, const Need& refused) {
  const auto& [ns, name] = refused.object;
  const Right right{
      fmt::to_string(fmt::join(refused.verbs, ", ")),
      name.empty() ? refused.resource() : fmt::format("{} named {}", refused.resource(), name), ns};
  const auto message = fmt::format("the ServiceAccount {} may not {}", account, right.str());
  const auto role = ns.empty() ? "a ClusterRole" : fmt::format("a Role in {}", ns);
  if (refused.loss.empty()) {
    return {Verdict::failed, message,
            fmt::format("Grant that in {} bound to it, or apply the chart or {} again", role,
                        refused.manifest)};
  }
  return {Verdict::warning, fmt::format("{}, so {}", message, refused.loss),
          fmt::format("If you want that, grant it in {}", role)};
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
             "Create it, or name the right one with --service-account"}};
  }
  Findings findings;
  std::size_t asked = 0;
  std::size_t granted = 0;
  for (const auto& need : needs_of(component.settings())) {
    const auto refused = refused_part(api, account, need);
    if (!refused)
      return {
          unchecked(fmt::format("the rights of {} were not checked", account), refused.error())};
    asked += need.verbs.size();
    granted += need.verbs.size() - refused->verbs.size();
    if (!refused->verbs.empty()) findings.push_back(judge_refusal(account, *refused));
  }
  if (std::ranges::count(findings, Verdict::failed, &Finding::verdict) == 0) {
    findings.insert(findings.begin(),
                    {Verdict::passed,
                     fmt::format("the ServiceAccount {} has {} of the {} rights that plumb {} uses",
                                 account, granted, asked, component.command->name)});
  }
  return findings;
}

}  // namespace

Findings check_permissions(const Survey& survey, Api& api) {
  if (survey.components.empty()) return {no_installation()};
  Findings findings;
  for (const auto& component : survey.components) {
    const bool is_guessed =
        component.source == Component::Source::leases && survey.hints.account.empty();
    std::ranges::move(judge_account(component, is_guessed, api), std::back_inserter(findings));
  }
  return findings;
}

}  // namespace plumb::cli::doctor
