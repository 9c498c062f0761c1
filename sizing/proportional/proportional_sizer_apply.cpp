// Applies the rules' amounts to a VPA's recommendation.

#include <algorithm>

#include "kube/api/boost_annotation.hpp"
#include "sizing/base/amounts.hpp"
#include "sizing/estimators/post_processor.hpp"
#include "sizing/history/container_history.hpp"
#include "sizing/proportional/proportional_sizer.hpp"

namespace plumb::sizing {
namespace {

PostProcessor finisher_for(const RuleAmount& rule_amount, const VpaView& view,
                           const RecommenderRules& rules) {
  return {rule_amount.resource, Amount{},
          view.settings->recommender.step_for(rule_amount.container, rule_amount.resource),
          view.vpa->spec.policy_for(rule_amount.container), rules};
}

kube::ContainerRecommendation& entry_for(kube::Recommendation& recommendation, const Name& name) {
  const auto at = std::ranges::find_if(recommendation,
                                       [&](const auto& entry) { return entry.container >= name; });
  if (at != recommendation.end() && at->container == name) return *at;
  return *recommendation.insert(at, {.container = name});
}

bool has_saved_usage(const RuleAmount& rule_amount, const VpaView& view,
                     const RecommenderRules& rules) {
  const auto& name = rule_amount.container;
  const auto* const saved = view.checkpoint_of(name);
  if (!saved) return false;
  const ContainerHistory history{name, saved->history};
  return rule_amount.resource == Resource::cpu
             ? !history.cpu().empty()
             : !history.memory().histogram(rules.history_for(view.vpa->spec, name)).empty();
}

bool has_target_in_status(const RuleAmount& rule_amount, const kube::Vpa& vpa) {
  const auto* const stated = kube::find(vpa.recommendation(), rule_amount.container);
  return stated && stated->target[rule_amount.resource];
}

Amount largest_request(const RuleAmount& rule_amount, const VpaView& view) {
  Amount largest;
  view.for_each_pod([&](const kube::Pod& pod) {
    const auto* const container = pod.find(rule_amount.container);
    if (rule_amount.resource == Resource::cpu && kube::is_boosted(pod, rule_amount.container))
      return;
    if (container && pod.is_live())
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

void apply_only(kube::ContainerRecommendation& entry, Amount amount,
                const std::optional<kube::DailyPeak>& kill, const PostProcessor& finisher,
                const StepRecorder& trail) {
  if (trail) {
    trail.add("ruleOnly",
              fmt::format("the rule's {} is the target, whatever the usage", trail.show(amount)),
              amount);
  }
  if (kill) amount = kill->amount;
  if (kill && trail) {
    trail.add("ruleTooLow",
              fmt::format("raised after the OOM kill at {}", kube::format_time(kill->at)), amount);
  }
  finisher.fill(entry, {amount, amount, amount}, trail);
}

/// Without its amount, the rule cannot say whether usage shows what the container needs.
void keep_size(kube::ContainerRecommendation& entry, const ContainerRule& rule, const VpaView& view,
               const RecommenderRules& rules, Derivation* derivation) {
  const RuleAmount base{rule.container, rule.resource,
                        kube::amount_of(rule.resource, rule.rule.base)};
  const auto finisher = finisher_for(base, view, rules);
  const auto least = std::max(base.amount, largest_request(base, view));
  if (!entry.target[rule.resource] ||
      finisher.uncapped(least) <= entry.uncapped_target[rule.resource])
    return;
  const StepRecorder trail{derivation, rule.container, rule.resource};
  trail.add("ruleFloor",
            "the rule has no amount yet, so its base and the pods' request are a floor", least);
  entry.uncapped_target[rule.resource] = finisher.uncapped(least, trail);
  entry.target[rule.resource] = finisher.capped(entry.uncapped_target[rule.resource], trail);
  entry.upper_bound[rule.resource] =
      std::max(entry.upper_bound[rule.resource], entry.target[rule.resource]);
}

void apply_floor(kube::ContainerRecommendation& entry, const RuleAmount& rule_amount,
                 const VpaView& view, const PostProcessor& finisher, const StepRecorder& trail) {
  const auto resource = rule_amount.resource;
  const auto amount = rule_amount.amount;
  const auto note = [&](std::string_view kind, std::string_view what, std::optional<Amount> to) {
    if (trail) trail.add(kind, fmt::format("the rule's {} {}", trail.show(amount), what), to);
  };
  // A pod above the upper bound is lowered at once, however young it is.
  if (auto& upper = entry.upper_bound[resource]; rule_amount.shrunk_at && upper) {
    const auto near_target = times(kube::amount_in(entry.target, resource), 1.1);
    upper = std::min(*upper, kube::quantity_of(resource, near_target));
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
        !has_saved_usage(stated, view, rules)) {
      remove_resource(entry_for(recommendation, stated.container), stated.resource);
    }
  }
}

void ProportionalSizer::leave_out_larger_clusters(kube::Recommendation& recommendation,
                                                  const VpaView& view,
                                                  const RecommenderRules& rules,
                                                  Derivation* derivation) const {
  for (const auto& one : amounts()) {
    if (!one.most_used || !kube::find(recommendation, one.container)) continue;
    auto& entry = entry_for(recommendation, one.container);
    auto finisher = finisher_for(one, view, rules);
    finisher.floor = floor_per_container(one.resource, std::ssize(recommendation), rules);
    const auto most = plus(*one.most_used, times(*one.most_used, rules.margin));
    if (finisher.uncapped(most) >= entry.uncapped_target[one.resource]) continue;
    const StepRecorder trail{derivation, one.container, one.resource};
    if (trail) {
      trail.add("largerCluster",
                fmt::format("usage in a much larger cluster is left out, and the peak of the rest "
                            "is {}, plus {:g}%",
                            trail.show(*one.most_used), 100 * rules.margin),
                most);
    }
    const auto lower = std::min(most, kube::amount_in(entry.lower_bound, one.resource));
    finisher.fill(entry, {most, lower, times(most, 1.1)}, trail);
  }
}

void ProportionalSizer::apply(kube::Recommendation& recommendation, const VpaView& view,
                              const RecommenderRules& rules, Derivation* derivation) const {
  const auto all = amounts();
  for (const auto& rule : rules_.value_or(RuleSet{})) {
    auto& entry = entry_for(recommendation, rule.container);
    // A rule with `mode: only` ignores usage, even while it has no amount yet.
    if (rule.rule.is_only_source) remove_resource(entry, rule.resource);
    if (!find_amount(all, rule.container, rule.resource))
      keep_size(entry, rule, view, rules, derivation);
  }
  for (const auto& rule_amount : all) {
    const auto finisher = finisher_for(rule_amount, view, rules);
    if (finisher.policy.off || !finisher.policy.controlled[rule_amount.resource]) continue;
    const StepRecorder trail{derivation, rule_amount.container, rule_amount.resource};
    if (const auto* const rule = trail ? rule_for(rule_amount) : nullptr)
      note_arithmetic(trail, *rule, rule_amount, view);
    auto& entry = entry_for(recommendation, rule_amount.container);
    if (rule_amount.is_only_source) {
      apply_only(entry, rule_amount.amount, kill_above(rule_amount), finisher, trail);
    } else {
      apply_floor(entry, rule_amount, view, finisher, trail);
    }
  }
  std::erase_if(recommendation,
                [](const auto& entry) { return entry.target == kube::ResourceList{}; });
}

}  // namespace plumb::sizing
