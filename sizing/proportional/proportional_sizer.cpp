// Keeps the amounts up to date with the VPA's rules and the cluster's size.

#include "sizing/proportional/proportional_sizer.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "kube/base/nearest.hpp"
#include "kube/base/readable.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/base/conditions.hpp"
#include "sizing/proportional/peaks_by_size.hpp"
#include "sizing/proportional/size_comparison.hpp"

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
                     kube::readable(one.resource, one.amount), counts.empty() ? "" : " for ",
                     fmt::join(counts, " and "),
                     one.shrinks_at ? " until " + kube::format_time(*one.shrinks_at) : "");
}

kube::Condition rule_too_low(const RuleAmount& one, const kube::DailyPeak& kill) {
  return condition(
      "ProportionalRuleTooLow", true, "OomKilled",
      fmt::format("the memory rule of container {} is too low: it gives {}, and OOM kills have "
                  "raised the target to {}, the last at {}. Raise the rule in the annotation {}. "
                  "plumb explain compares it with the usage",
                  one.container, kube::readable(Resource::memory, one.amount),
                  kube::readable(Resource::memory, kill.amount), kube::format_time(kill.at),
                  kube::proportional_annotation));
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
  return view.settings->recommender.is_add_on() ||
         find_condition(view.vpa->status, "SizedByCluster");
}

ProportionalSizer::ProportionalSizer(const kube::Vpa& vpa) {
  for (auto& rule_amount : rule_amounts_in(vpa.status))
    stabilizers_.emplace_back(std::move(rule_amount));
}

void ProportionalSizer::observe(const VpaView& view, Time now) {
  revisit_at_.reset();
  now_ = now;
  size_ = view.cluster_size ? *view.cluster_size : ClusterSize{};
  recorder_.observe(view);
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
      problem = follow(rule, view);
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
                                                                    const VpaView& view) {
  const auto size = counts_for(rule.rule, size_);
  if (!size) return Problem{"ClusterSizeUnknown", why_uncounted(size.error())};
  if (amount_at(rule, *size) > largest_estimate) {
    return Problem{"TooLarge",
                   fmt::format("{}.{}: the rule gives more than any pod can request; set a max",
                               rule.container, name_of(rule.resource))};
  }
  auto stabilizer = std::ranges::find_if(stabilizers_, [&](const Stabilizer& one) {
    return one.rule_amount().is_for(rule.container, rule.resource);
  });
  if (stabilizer == stabilizers_.end()) stabilizer = stabilizers_.emplace(stabilizer, rule, *size);
  stabilizer->follow_edit(rule, *size, now_);
  if (rule.resource == Resource::memory)
    follow_rule_edit(recorder_.record_of(rule.container), stabilizer->rule_amount().rule);
  if (const auto later = stabilizer->follow(rule, *size, cost_of_resizing(rule, view), now_))
    revisit_at_ = std::min(revisit_at_.value_or(*later), *later);
  return std::nullopt;
}

const ContainerRule* ProportionalSizer::rule_for(const RuleAmount& rule_amount) const {
  return rules_ ? find_rule(*rules_, rule_amount.container, rule_amount.resource) : nullptr;
}

ClusterSize ProportionalSizer::size_behind(const RuleAmount& rule_amount) const {
  return highest_counts(rule_amount.set_at, size_);
}

void ProportionalSizer::note_bump(const OomBump& bump, const RecommenderRules& rules) {
  const auto& oom = bump.oom;
  auto& record = recorder_.record_of(oom.container);
  note_peak_at(record, size_, Resource::memory, {oom.at, bump.peak});
  const auto all = amounts();
  const auto* const given = find_amount(all, oom.container, Resource::memory);
  // The peak is no higher than the request if the kill may not raise the memory.
  if (!given || oom.cause != kube::OomCause::kill || bump.peak <= oom.size.request) return;
  auto due = given->amount;
  if (const auto* const rule = rule_for(*given); rule && counts_for(rule->rule, size_))
    due = std::max(due, amount_wanted(*rule, size_, due));
  // A pod that has yet to get the rule's amount says nothing about the rule.
  if (is_about_within(due, oom.size.request)) {
    note_kill(record, size_, {oom.at, plus(bump.peak, times(bump.peak, rules.margin))});
  }
}

std::optional<kube::DailyPeak> ProportionalSizer::kill_above(const RuleAmount& rule_amount) const {
  const auto* const record = recorder_.find(rule_amount.container);
  if (!record || !rule_amount.is_only_source || rule_amount.resource != Resource::memory)
    return std::nullopt;
  const auto kill = highest_kill_at(*record, size_behind(rule_amount), now_);
  return kill.amount > rule_amount.amount ? std::optional{kill} : std::nullopt;
}

std::vector<RuleAmount> ProportionalSizer::amounts() const {
  std::vector<RuleAmount> all;
  all.reserve(stabilizers_.size());
  for (const auto& stabilizer : stabilizers_) {
    auto& one = all.emplace_back(stabilizer.rule_amount());
    if (one.is_only_source) continue;
    const auto* const record = recorder_.find(one.container);
    one.lacks_usage = !record || record->last_read == Time{};
    one.most_used =
        record ? most_used_at(*record, one.resource, size_behind(one), now_) : std::nullopt;
    // As in the histogram. It also keeps the status from changing with every read.
    if (auto& most = one.most_used)
      most = bucket_start(one.resource, bucket_of(one.resource, *most) + 1);
  }
  return all;
}

void ProportionalSizer::add_conditions(std::vector<kube::Condition>& conditions) {
  const auto rule_amounts = amounts();
  if (!rule_amounts.empty()) conditions.push_back(condition_for(rule_amounts));
  if (auto leak = recorder_.leak_condition()) conditions.push_back(std::move(*leak));
  for (const auto& one : rule_amounts) {
    const auto kill = kill_above(one);
    if (!kill) continue;
    conditions.push_back(rule_too_low(one, *kill));
    break;
  }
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
