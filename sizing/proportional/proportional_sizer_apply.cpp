// Applies the rules' amounts to a VPA's recommendation.

#include <algorithm>

#include "sizing/estimators/post_processor.hpp"
#include "sizing/history/container_history.hpp"
#include "sizing/proportional/proportional_sizer.hpp"

namespace plumb::sizing {
namespace {

PostProcessor finisher_for(const RuleAmount& rule_amount, const VpaView& view,
                           const RecommenderRules& rules) {
  return {rule_amount.resource, Amount{},
          view.settings->recommender.wants_whole_cpus(rule_amount.container),
          view.vpa->spec.policy_for(rule_amount.container), rules};
}

kube::ContainerRecommendation& entry_for(kube::Recommendation& recommendation, const Name& name) {
  const auto at = std::ranges::find_if(recommendation,
                                       [&](const auto& entry) { return entry.container >= name; });
  if (at != recommendation.end() && at->container == name) return *at;
  return *recommendation.insert(at, {.container = name});
}

/// The usage in the container's checkpoint, if it has any.
std::optional<Histogram> saved_usage(const RuleAmount& rule_amount, const VpaView& view,
                                     const RecommenderRules& rules) {
  const auto& name = rule_amount.container;
  const auto saved = std::ranges::find(view.checkpoints, name, &kube::Checkpoint::container);
  if (saved == view.checkpoints.end()) return std::nullopt;
  const ContainerHistory history{name, (*saved)->history};
  auto usage = rule_amount.resource == Resource::cpu
                   ? history.cpu()
                   : history.memory().histogram(rules.history_for(view.vpa->spec, name));
  if (usage.empty()) return std::nullopt;
  return usage;
}

bool has_target_in_status(const RuleAmount& rule_amount, const kube::Vpa& vpa) {
  const auto* const stated = kube::find(vpa.recommendation(), rule_amount.container);
  return stated && stated->target[rule_amount.resource];
}

Amount largest_request(const RuleAmount& rule_amount, const VpaView& view) {
  Amount largest;
  view.for_each_pod([&](const kube::Pod& pod) {
    if (const auto* const container = pod.find(rule_amount.container); container && pod.is_live())
      largest = std::max(largest, kube::amount_in(container->spec.requests, rule_amount.resource));
  });
  return largest;
}

void note_arithmetic(const StepRecorder& trail, const ContainerRule& rule,
                     const RuleAmount& rule_amount, const VpaView& view) {
  auto size = counts_for(rule.rule, view.cluster_size ? *view.cluster_size : ClusterSize{});
  const bool is_from_status = !size;
  if (is_from_status) size = counts_for(rule.rule, rule_amount.set_at);
  if (!size) return;
  trail.add("rule", fmt::format("the rule gives {}{}", arithmetic_of(rule, *size),
                                is_from_status ? ", by the counts in the VPA's status" : ""));

  const auto held = rule_amount.amount;
  const auto wanted = amount_wanted(rule, *size, held);
  std::string why;
  if (rule_amount.shrinks_at) {
    why = fmt::format("until {}, in case the cluster grows again",
                      kube::format_time(*rule_amount.shrinks_at));
  } else if (wanted > held) {
    why = "for a few seconds more, so that one raise covers a burst of growth";
  } else if (wanted < held) {
    why = "in case the cluster grows";
  } else if (held != amount_at(rule, *size)) {
    why = fmt::format("by the rule's {}", rule.rule.band ? "band" : "tolerance");
  }
  if (!why.empty()) trail.add("ruleHold", fmt::format("{} is kept {}", trail.show(held), why));
}

void note_fit(const StepRecorder& trail, const RuleAmount& rule_amount, const VpaView& view,
              const RecommenderRules& rules) {
  const auto usage = saved_usage(rule_amount, view, rules);
  if (!usage) {
    trail.add("ruleFit", "no usage has been saved to compare the rule with");
    return;
  }
  const auto peak = std::max(usage->percentile(1), Amount{1});
  const auto ratio =
      static_cast<double>(rule_amount.amount.value) / static_cast<double>(peak.value);
  std::string_view verdict = "it fits";
  if (ratio < 1) verdict = "it is too low, unless the cluster was larger then";
  if (ratio > 2) verdict = "it could be lower, unless the cluster has just grown";
  trail.add("ruleFit",
            fmt::format("the rule's {} is {:.2f} times the most usage seen, {} (median {}): {}",
                        trail.show(rule_amount.amount), ratio, trail.show(peak),
                        trail.show(usage->percentile(0.5)), verdict));
}

void apply_amount(kube::ContainerRecommendation& entry, const RuleAmount& rule_amount,
                  const VpaView& view, const PostProcessor& finisher, const StepRecorder& trail) {
  const auto resource = rule_amount.resource;
  const auto amount = rule_amount.amount;
  const auto note = [&](std::string_view kind, std::string_view what, std::optional<Amount> to) {
    if (trail) trail.add(kind, fmt::format("the rule's {} {}", trail.show(amount), what), to);
  };
  if (rule_amount.is_only_source) {
    note("ruleOnly", "is the only source, whatever the usage", amount);
    finisher.fill(entry, {amount, amount, amount}, trail);
    return;
  }
  // A floor must not shrink a pod whose usage is not known yet.
  if (const auto request = largest_request(rule_amount, view);
      !entry.target[resource] && !has_target_in_status(rule_amount, *view.vpa) &&
      request > amount) {
    note("ruleFloor", "is a floor, so the pods keep their higher request until there is usage data",
         request);
    finisher.fill(entry, {request, amount, request}, trail);
    return;
  }
  if (finisher.uncapped(amount) >= entry.uncapped_target[resource]) {
    note("ruleFloor", "is the floor, and becomes the target", amount);
    entry.uncapped_target[resource] = finisher.uncapped(amount, trail);
    entry.target[resource] = finisher.capped(entry.uncapped_target[resource], trail);
  } else {
    note("ruleFloor", "is the floor, and the target is above it", std::nullopt);
  }
  const auto least = finisher.capped(finisher.uncapped(amount));
  for (auto* bound : {&entry.lower_bound, &entry.upper_bound})
    (*bound)[resource] = std::max((*bound)[resource], least);
}

}  // namespace

void ProportionalSizer::remove_previous_amounts(kube::Recommendation& recommendation,
                                                const VpaView& view,
                                                const RecommenderRules& rules) {
  for (const auto& stated : rule_amounts_in(view.vpa->status)) {
    const auto* const entry = kube::find(recommendation, stated.container);
    const auto figure = finisher_for(stated, view, rules).uncapped(stated.amount);
    if (entry && entry->uncapped_target[stated.resource] == figure &&
        !saved_usage(stated, view, rules)) {
      remove_resource(entry_for(recommendation, stated.container), stated.resource);
    }
  }
}

void ProportionalSizer::apply(kube::Recommendation& recommendation, const VpaView& view,
                              const RecommenderRules& rules, Derivation* derivation) const {
  // A rule with `mode: only` ignores usage, even while it has no amount yet.
  for (const auto& [container, resource, rule] : rules_.value_or(RuleSet{})) {
    if (rule.is_only_source) remove_resource(entry_for(recommendation, container), resource);
  }
  for (const auto& stabilizer : stabilizers_) {
    const auto& rule_amount = stabilizer.rule_amount();
    const auto finisher = finisher_for(rule_amount, view, rules);
    if (finisher.policy.off || !finisher.policy.controlled[rule_amount.resource]) continue;
    const StepRecorder trail{derivation, rule_amount.container, rule_amount.resource};
    if (const auto* const rule = trail ? rule_for(rule_amount) : nullptr)
      note_arithmetic(trail, *rule, rule_amount, view);
    apply_amount(entry_for(recommendation, rule_amount.container), rule_amount, view, finisher,
                 trail);
    if (trail) note_fit(trail, rule_amount, view, rules);
  }
  std::erase_if(recommendation,
                [](const auto& entry) { return entry.target == kube::ResourceList{}; });
}

}  // namespace plumb::sizing
