// How a VPA's allotments follow its rules and the cluster.

#include "sizing/proportional/proportion.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "kube/api/nearest.hpp"
#include "sizing/history/amounts.hpp"
#include "sizing/proportional/rule_text.hpp"
#include "sizing/status.hpp"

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
                     needs_nodes ? "the recommender needs the right to list and watch nodes"
                                 : "the recommender must watch all namespaces, without "
                                   "--vpa-object-namespace");
}

}  // namespace

bool Proportion::concerns(const kube::Vpa& vpa) {
  return vpa.annotations.find(kube::proportional_annotation) ||
         std::ranges::any_of(vpa.status.conditions, [](const kube::Condition& stated) {
           return stated.type == proportional_condition;
         });
}

Proportion::Proportion(const kube::Vpa& vpa) {
  for (auto& allotment : allotments_in(vpa.status)) dampers_.emplace_back(std::move(allotment));
}

void Proportion::observe(const VpaView& view, Time now) {
  revisit_at_.reset();
  // The recommendation stands still while the spec cannot be read.
  if (!view.vpa->defect.empty()) return;
  if (const auto text = view.vpa->annotations.find(kube::proportional_annotation); !text) {
    text_.reset();
    rules_ = RuleSet{};
  } else if (!text_ || *text_ != *text) {
    text_ = Name{*text};
    rules_ = parse_rules(*text);
  }
  problems_.clear();
  if (!rules_) {
    problems_.push_back({"Malformed", rules_.error().message});
    return;
  }
  bool is_as_meant = true;
  for (const auto& rule : *rules_) {
    auto problem = misfit_of(rule, view);
    if (problem) {
      is_as_meant = false;
      std::erase_if(dampers_,
                    [&](const Damper& one) { return rule_for(one.allotment()) == &rule; });
    } else {
      problem = follow(rule, view, now);
    }
    if (problem && std::ranges::count(problems_, problem->message, &Problem::message) == 0)
      problems_.push_back(std::move(*problem));
  }
  // A rule that has gone may be the one that now has a misspelt name.
  if (is_as_meant)
    std::erase_if(dampers_, [this](const Damper& one) { return !rule_for(one.allotment()); });
  std::ranges::sort(dampers_, {}, [](const Damper& one) {
    return std::tie(one.allotment().container, one.allotment().resource);
  });
}

/// With no pod to say otherwise the container is taken to exist, so that the first pod is sized.
std::optional<Proportion::Problem> Proportion::misfit_of(const ContainerRule& rule,
                                                         const VpaView& view) {
  const auto real = sized_containers_of(view);
  if (!real.empty() && std::ranges::count(real, rule.container.view()) == 0) {
    const auto meant = kube::nearest(rule.container.view(), real);
    return Problem{"UnknownContainer",
                   fmt::format("{} is not among the containers that this VPA sizes, which are {}{}",
                               rule.container, fmt::join(real, ", "),
                               meant ? fmt::format(" (did you mean {}?)", *meant) : "")};
  }
  const auto& policy = view.vpa->spec.policy_for(rule.container);
  if (!policy.off && policy.controlled[rule.resource]) return std::nullopt;
  return Problem{
      "NotControlled",
      fmt::format("the resourcePolicy leaves the {} of {} alone, by its {}", name_of(rule.resource),
                  rule.container, policy.off ? "mode" : "controlledResources")};
}

std::optional<Proportion::Problem> Proportion::follow(const ContainerRule& rule,
                                                      const VpaView& view, Time now) {
  const auto size = counts_for(rule.rule, view.cluster_size ? *view.cluster_size : ClusterSize{});
  if (!size) return Problem{"ClusterSizeUnknown", why_uncounted(size.error())};
  if (amount_at(rule, *size) > largest_estimate) {
    return Problem{"TooLarge", fmt::format("{}.{}: gives more than any pod can have; set a max",
                                           rule.container, name_of(rule.resource))};
  }
  auto damper = std::ranges::find_if(dampers_, [&](const Damper& one) {
    return one.allotment().is_for(rule.container, rule.resource);
  });
  if (damper == dampers_.end()) {
    damper = dampers_.emplace(damper, rule, *size);
  } else if (damper->allotment().rule != fingerprint_of(rule.rule)) {
    *damper = {rule, *size};
  }
  if (const auto later = damper->follow(rule, *size, cost_of_resizing(rule, view), now))
    revisit_at_ = std::min(revisit_at_.value_or(*later), *later);
  return std::nullopt;
}

const ContainerRule* Proportion::rule_for(const Allotment& allotment) const {
  if (!rules_) return nullptr;
  const auto found = std::ranges::find_if(*rules_, [&](const ContainerRule& rule) {
    return allotment.is_for(rule.container, rule.resource);
  });
  return found == rules_->end() ? nullptr : &*found;
}

void Proportion::add_conditions(std::vector<kube::Condition>& conditions) const {
  std::vector<Allotment> allotments;
  allotments.reserve(dampers_.size());
  for (const auto& damper : dampers_) allotments.push_back(damper.allotment());
  if (!allotments.empty()) conditions.push_back(condition_for(allotments));
  if (problems_.empty()) return;
  std::vector<std::string_view> messages;
  messages.reserve(problems_.size());
  for (const auto& problem : problems_) messages.emplace_back(problem.message);
  conditions.push_back(condition(
      rule_problem_condition, true, problems_.front().reason,
      fmt::format("the annotation {} cannot be followed{}: {}", kube::proportional_annotation,
                  allotments.empty() ? "" : ", so its last good amounts stay",
                  fmt::join(messages, "; "))));
}

}  // namespace plumb::sizing
