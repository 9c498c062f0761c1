// Keeps the amounts up to date with the VPA's rules and the cluster's size.

#include "sizing/proportional/proportional_sizer.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "kube/base/nearest.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/base/conditions.hpp"

namespace plumb::sizing {
namespace {

ResizeCost cost_of_resizing(const ContainerRule& rule, const VpaView& view) {
  using enum kube::UpdateMode;
  const auto mode = view.vpa->spec.mode();
  if (mode == off || mode == initial) return ResizeCost::nothing;
  if (mode != in_place && mode != in_place_or_recreate) return ResizeCost::restart;
  const auto* const pod = view.newest_pod();
  const auto* const container = pod ? pod->find(rule.container) : nullptr;
  const bool restarts = container && container->restarts_on_resize[rule.resource];
  return restarts ? ResizeCost::restart : ResizeCost::nothing;
}

std::vector<std::string_view> sized_containers_of(const VpaView& view) {
  std::set<std::string_view> names;
  view.for_each_pod([&](const kube::Pod& pod) {
    for (const auto& container : pod.containers) {
      if (view.vpa->spec.sizes(container)) names.insert(container.name.view());
    }
  });
  return {names.begin(), names.end()};
}

std::string why_uncounted(Unit unit) {
  const bool needs_nodes = unit == Unit::node || unit == Unit::core;
  return fmt::format("the cluster's {}s cannot be counted; {}", noun_of(unit),
                     needs_nodes ? "the recommender needs RBAC permission to list and watch nodes"
                                 : "the recommender must watch all namespaces, without "
                                   "--vpa-object-namespace");
}

/// `app memory is at least 8512Mi for 500 nodes and 9 pods until 2026-01-01T00:15:05Z`
std::string describe_amount(const RuleAmount& one) {
  std::vector<std::string> counts;
  for (const auto unit : all_units) {
    if (one.set_at[unit]) counts.push_back(count_text(unit, *one.set_at[unit]));
  }
  return fmt::format("{} {} is {} {}{}{}{}", one.container, name_of(one.resource),
                     one.is_only_source ? "exactly" : "at least",
                     kube::quantity_of(one.resource, one.amount), counts.empty() ? "" : " for ",
                     fmt::join(counts, " and "),
                     one.shrinks_at ? " until " + kube::format_time(*one.shrinks_at) : "");
}

}  // namespace

kube::Condition condition_for(std::span<const RuleAmount> amounts) {
  std::vector<std::string> sentences;
  for (const auto& one : amounts) sentences.push_back(describe_amount(one));
  const bool waits =
      std::ranges::any_of(amounts, [](const auto& one) { return one.shrinks_at.has_value(); });
  return condition("SizedByCluster", true, waits ? "WaitingToShrink" : "FollowingCluster",
                   fmt::to_string(fmt::join(sentences, "; ")), encode_rule_amounts(amounts));
}

bool ProportionalSizer::concerns(const VpaView& view) {
  return view.settings->recommender.has_proportional_rules() ||
         find_condition(view.vpa->status, "SizedByCluster");
}

ProportionalSizer::ProportionalSizer(const kube::Vpa& vpa) {
  for (auto& rule_amount : rule_amounts_in(vpa.status))
    stabilizers_.emplace_back(std::move(rule_amount));
}

void ProportionalSizer::observe(const VpaView& view, Time now) {
  revisit_at_.reset();
  // Keep the amounts unchanged while the spec cannot be read.
  if (!view.vpa->defect.empty()) return;
  rules_ = view.settings->recommender.proportional_rules;
  problems_.clear();
  if (!rules_) {
    problems_.push_back({"Malformed", rules_.error().message});
    return;
  }
  bool all_rules_match = true;
  for (const auto& rule : *rules_) {
    auto problem = mismatch_of(rule, view);
    if (problem) {
      all_rules_match = false;
      std::erase_if(stabilizers_,
                    [&](const Stabilizer& one) { return rule_for(one.rule_amount()) == &rule; });
    } else {
      problem = follow(rule, view, now);
    }
    if (problem && std::ranges::count(problems_, problem->message, &Problem::message) == 0)
      problems_.push_back(std::move(*problem));
  }
  // Drop the amounts of removed rules. A rule with a misspelt container name only looks removed.
  if (all_rules_match)
    std::erase_if(stabilizers_,
                  [this](const Stabilizer& one) { return !rule_for(one.rule_amount()); });
  std::ranges::sort(stabilizers_, {}, [](const Stabilizer& one) {
    return std::tie(one.rule_amount().container, one.rule_amount().resource);
  });
}

/// If there are no pods yet, assume that the container exists, so that the first pod is sized.
std::optional<ProportionalSizer::Problem> ProportionalSizer::mismatch_of(const ContainerRule& rule,
                                                                         const VpaView& view) {
  const auto real = sized_containers_of(view);
  if (!real.empty() && std::ranges::count(real, rule.container.view()) == 0) {
    const auto meant = kube::nearest(rule.container.view(), real);
    return Problem{"UnknownContainer",
                   fmt::format("{} is not one of the containers that this VPA sizes: {}{}",
                               rule.container, fmt::join(real, ", "),
                               meant ? fmt::format(" (did you mean {}?)", *meant) : "")};
  }
  const auto& policy = view.vpa->spec.policy_for(rule.container);
  if (!policy.off && policy.controlled[rule.resource]) return std::nullopt;
  return Problem{
      "NotControlled",
      fmt::format("the resourcePolicy excludes the {} of {}; change its {}", name_of(rule.resource),
                  rule.container, policy.off ? "mode" : "controlledResources")};
}

std::optional<ProportionalSizer::Problem> ProportionalSizer::follow(const ContainerRule& rule,
                                                                    const VpaView& view, Time now) {
  const auto size = counts_for(rule.rule, view.cluster_size ? *view.cluster_size : ClusterSize{});
  if (!size) return Problem{"ClusterSizeUnknown", why_uncounted(size.error())};
  if (amount_at(rule, *size) > largest_estimate) {
    return Problem{"TooLarge",
                   fmt::format("{}.{}: the rule gives more than any pod can request; set a max",
                               rule.container, name_of(rule.resource))};
  }
  auto stabilizer = std::ranges::find_if(stabilizers_, [&](const Stabilizer& one) {
    return one.rule_amount().is_for(rule.container, rule.resource);
  });
  if (stabilizer == stabilizers_.end()) {
    stabilizer = stabilizers_.emplace(stabilizer, rule, *size);
  } else if (stabilizer->rule_amount().rule != fingerprint_of(rule.rule)) {
    *stabilizer = {rule, *size};
  }
  if (const auto later = stabilizer->follow(rule, *size, cost_of_resizing(rule, view), now))
    revisit_at_ = std::min(revisit_at_.value_or(*later), *later);
  return std::nullopt;
}

const ContainerRule* ProportionalSizer::rule_for(const RuleAmount& rule_amount) const {
  if (!rules_) return nullptr;
  const auto found = std::ranges::find_if(*rules_, [&](const ContainerRule& rule) {
    return rule_amount.is_for(rule.container, rule.resource);
  });
  return found == rules_->end() ? nullptr : &*found;
}

void ProportionalSizer::add_conditions(std::vector<kube::Condition>& conditions) const {
  std::vector<RuleAmount> rule_amounts;
  rule_amounts.reserve(stabilizers_.size());
  for (const auto& stabilizer : stabilizers_) rule_amounts.push_back(stabilizer.rule_amount());
  if (!rule_amounts.empty()) conditions.push_back(condition_for(rule_amounts));
  if (problems_.empty()) return;
  std::vector<std::string_view> messages;
  messages.reserve(problems_.size());
  for (const auto& problem : problems_) messages.emplace_back(problem.message);
  conditions.push_back(condition(
      "ProportionalRuleUnusable", true, problems_.front().reason,
      fmt::format("the annotation {} cannot be applied{}: {}", kube::proportional_annotation,
                  rule_amounts.empty() ? "" : ", so the last valid amounts stay in effect",
                  fmt::join(messages, "; "))));
}

}  // namespace plumb::sizing
