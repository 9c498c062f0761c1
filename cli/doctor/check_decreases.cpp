// Names the rules for decreases that an installation lacks.

#include "cli/doctor/checks.hpp"
#include "kube/base/readable.hpp"

namespace plumb::cli::doctor {
namespace {

constexpr std::string_view rules_that_need_history =
    "the floors for a pod's own usage, for the 8-day memory peak and for a raised template, "
    "trials, rollbacks and rescues";

Finding judge_decreases(const Component& component) {
  const auto& settings = component.settings();
  const auto& [min_history, trial_duration] = settings.decreases;
  std::vector<std::string_view> turned_off;
  if (min_history <= 0s) turned_off.emplace_back("the wait for history (--min-history=0s)");
  if (!settings.keeps_sizes()) {
    turned_off.push_back(rules_that_need_history);
    return {Verdict::warning,
            fmt::format("{} lacks {}", component.str(), fmt::join(turned_off, ", and ")),
            "Use plumb run in place of the single roles, to get every rule for decreases"};
  }
  if (trial_duration <= 0s) turned_off.emplace_back("trials (--trial-duration=0s)");
  // A person has chosen these flags.
  const auto own = turned_off.empty()
                       ? fmt::format("needs {} of history and a trial of {}",
                                     kube::readable(min_history), kube::readable(trial_duration))
                       : fmt::format("lacks {}", fmt::join(turned_off, " and "));
  return {Verdict::passed, fmt::format("{} {}. VPAs of other recommenders lack {}", component.str(),
                                       own, rules_that_need_history)};
}

}  // namespace

Findings check_decreases(const ClusterState& cluster, Api&) {
  Findings findings;
  for (const auto& component : cluster.components) {
    if (component.command->updates || component.command->admits)
      findings.push_back(judge_decreases(component));
  }
  if (cluster.components.empty()) return {no_installation()};
  if (findings.empty()) return {{Verdict::passed, "Plumb only recommends, and changes no pod"}};
  return findings;
}

}  // namespace plumb::cli::doctor
