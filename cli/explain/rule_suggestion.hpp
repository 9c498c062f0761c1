#pragma once

#include <map>

#include "sizing/inventory/vpa_view.hpp"
#include "sizing/proportional/rule_fit.hpp"

namespace plumb::cli::explain {

/// By container.
using UsageRecords = std::map<Name, kube::UsageBySize>;

/// What the rule for one container rests on.
struct RuleBasis {
  Name container;
  std::vector<kube::SettledUse> entries;
  sizing::SizeRange nodes;
  sizing::SizeRange pods;
  std::optional<Amount> leak_per_hour;
  /// For people: the range of sizes or what is missing, a leak, and how the present rule compares.
  std::vector<std::string> sentences;
};

struct RuleSuggestion {
  /// Empty until some container has enough usage. It replaces the whole annotation, so it has the
  /// present rules for everything else.
  sizing::RuleSet rules;
  std::vector<RuleBasis> containers;
  bool is_from_prometheus = false;
};

/// `past` is from Prometheus, and replaces the checkpoints' records. Without it, there is nothing
/// for a VPA that neither has a rule nor learns one.
std::optional<RuleSuggestion> suggest_rule(const sizing::VpaView& view,
                                           const std::optional<UsageRecords>& past, double margin);

}  // namespace plumb::cli::explain
