#include "cli/explain/rule_suggestion.hpp"

#include <set>
#include <tuple>

#include "cli/common/human.hpp"
#include "kube/base/readable.hpp"
#include "kube/base/valid_names.hpp"
#include "sizing/proportional/leak.hpp"
#include "sizing/proportional/settled_use.hpp"

namespace plumb::cli::explain {
namespace {

std::set<Name> containers_to_fit(const sizing::VpaView& view, const UsageRecords& records) {
  std::set<Name> names;
  const auto& spec = view.vpa->spec;
  if (const auto* const pod = view.newest_pod()) {
    for (const auto& container : pod->containers) {
      if (spec.sizes(container)) names.insert(container.name);
    }
  } else {
    for (const auto& [name, record] : records) names.insert(name);
  }
  std::erase_if(names, [&](const Name& name) {
    return spec.policy_for(name).off || !kube::is_object_name(name.view());
  });
  return names;
}

/// `4 cluster sizes, with 10 to 500 nodes and 42 pods`
std::string describe_sizes(const RuleBasis& basis) {
  std::vector<std::string> ranges;
  for (const auto& [unit, range] : {std::pair{Unit::node, basis.nodes}, {Unit::pod, basis.pods}}) {
    if (range.sizes == 0) continue;
    ranges.push_back((range.smallest < range.largest ? fmt::format("{} to ", range.smallest) : "") +
                     sizing::count_text(unit, range.largest));
  }
  if (ranges.empty()) return "no cluster size";
  const auto sizes = static_cast<std::size_t>(std::max(basis.nodes.sizes, basis.pods.sizes));
  return fmt::format("{}, with {}", counted(sizes, "cluster size"), fmt::join(ranges, " and "));
}

/// Each entry is compared with what the rule gives at that entry's size.
std::optional<std::string> compare_with(const sizing::ContainerRule& rule, const RuleBasis& basis) {
  std::map<double, const kube::SettledUse*> by_ratio;
  for (const auto& entry : basis.entries) {
    const auto size = counts_for(rule.rule, entry.size);
    const auto used = static_cast<double>(entry.used[rule.resource].value);
    if (size && used > 0)
      by_ratio[static_cast<double>(amount_at(rule, *size).value) / used] = &entry;
  }
  if (by_ratio.empty()) return std::nullopt;
  const auto& [least, tightest] = *by_ratio.begin();
  const auto [from, to] =
      std::pair{fmt::format("{:.2f}", least), fmt::format("{:.2f}", by_ratio.rbegin()->first)};
  auto text = fmt::format("The present {} rule gives {} times the usage.", name_of(rule.resource),
                          from == to ? from : fmt::format("{} to {}", from, to));
  if (least >= 1) return text;
  return fmt::format("{} It is too low where the busiest pod used {}: {}.", text,
                     kube::readable(rule.resource, tightest->used[rule.resource]),
                     arithmetic_of(rule, *counts_for(rule.rule, tightest->size)));
}

RuleBasis basis_of(const Name& container, const kube::UsageBySize& record, double margin) {
  RuleBasis basis{container, sizing::entries_to_fit(sizing::settled_use(record))};
  std::ranges::sort(basis.entries, {}, [](const auto& one) { return one.size.values; });
  basis.nodes = sizing::range_of(basis.entries, Unit::node);
  basis.pods = sizing::range_of(basis.entries, Unit::pod);
  basis.sentences.push_back(
      basis.nodes.is_enough() || basis.pods.is_enough()
          ? fmt::format("The rule covers the busiest pod's usage plus {:g}% at {}.", 100 * margin,
                        describe_sizes(basis))
          : fmt::format("No rule is suggested yet. That needs usage at three cluster sizes, each "
                        "held for three reads, the largest twice the smallest. So far there is "
                        "usage at {}.",
                        describe_sizes(basis)));
  if (record.leak) {
    basis.leak_per_hour = record.leak->per_hour;
    basis.sentences.push_back(
        fmt::format("Its memory grows by {} at a steady cluster size. That is a likely leak, and "
                    "is left out.",
                    sizing::describe_rate(record.leak->per_hour)));
  }
  return basis;
}

/// A ladder, a tolerance or a band would make the rule give other amounts than the fitted ones.
sizing::ProportionalRule with_choices_of(const sizing::ContainerRule* present,
                                         sizing::ProportionalRule fitted) {
  if (!present) return fitted;
  fitted.max = present->rule.max;
  fitted.is_only_source = present->rule.is_only_source;
  fitted.shrink_after = present->rule.shrink_after;
  fitted.stride = present->rule.stride;
  return fitted;
}

UsageRecords records_in_checkpoints(const sizing::VpaView& view) {
  UsageRecords records;
  for (const auto& checkpoint : view.checkpoints) {
    if (const auto& saved = checkpoint->history.usage_by_size)
      records[checkpoint->container] = *saved;
  }
  return records;
}

}  // namespace

std::optional<RuleSuggestion> suggest_rule(const sizing::VpaView& view,
                                           const std::optional<UsageRecords>& past, double margin) {
  const auto& settings = view.settings->recommender;
  if (!past && !settings.is_add_on()) return std::nullopt;
  auto records = past ? *past : records_in_checkpoints(view);
  RuleSuggestion suggestion{.is_from_prometheus = past.has_value()};
  auto& rules = suggestion.rules;
  for (const auto& name : containers_to_fit(view, records)) {
    auto& basis = suggestion.containers.emplace_back(basis_of(name, records[name], margin));
    for (const auto resource : all_resources) {
      if (!view.vpa->spec.policy_for(name).controlled[resource]) continue;
      const auto* const present = settings.rule_for(name, resource);
      if (const auto fitted = sizing::fit_rule(basis.entries, resource, margin))
        rules.push_back({name, resource, with_choices_of(present, *fitted)});
      if (auto comparison = present ? compare_with(*present, basis) : std::nullopt)
        basis.sentences.push_back(std::move(*comparison));
    }
  }
  if (rules.empty()) return suggestion;
  for (const auto& present : settings.proportional_rules.value_or(sizing::RuleSet{})) {
    if (!find_rule(rules, present.container, present.resource)) rules.push_back(present);
  }
  std::ranges::sort(rules, {},
                    [](const auto& one) { return std::tie(one.container, one.resource); });
  return suggestion;
}

}  // namespace plumb::cli::explain
