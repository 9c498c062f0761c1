#include "sizing/settings/proportional_rule_text.hpp"

namespace plumb::sizing {
namespace {

void add_formula_fields(const ProportionalRule& rule, std::vector<std::string>& fields) {
  constexpr std::array<std::string_view, all_units.size()> names{"perNode", "perCore", "perPod",
                                                                 "perContainer"};
  fields.push_back("base: " + amount_text(rule.base));
  for (const auto unit : all_units) {
    const auto& term = rule.terms[unit];
    if (!term) continue;
    const auto name = names[static_cast<std::size_t>(unit)];
    const auto amount = amount_text(term->amount);
    fields.push_back(term->every == 1
                         ? fmt::format("{}: {}", name, amount)
                         : fmt::format("{}: {{amount: {}, every: {}}}", name, amount, term->every));
  }
  if (rule.takes_largest) fields.emplace_back("combine: largest");
  if (rule.ladder) {
    fields.push_back(fmt::format("ladder: {{from: {}, factor: {}}}", rule.ladder->from,
                                 static_cast<double>(rule.ladder->factor.milli()) / 1000));
  }
  if (rule.max) fields.push_back("max: " + amount_text(*rule.max));
}

}  // namespace

std::string print_rule(const ProportionalRule& rule) {
  const ProportionalRule usual;
  std::vector<std::string> fields;
  add_formula_fields(rule, fields);
  if (rule.is_only_source) fields.emplace_back("mode: only");
  if (rule.shrink_after != usual.shrink_after)
    fields.push_back("shrinkAfter: " + kube::format_duration(rule.shrink_after));
  if (rule.stride != usual.stride) fields.push_back(fmt::format("stride: {}", rule.stride.value));
  if (rule.tolerance != usual.tolerance)
    fields.push_back(fmt::format("tolerance: {}", rule.tolerance.value));
  if (rule.band) {
    fields.push_back(fmt::format("band: {{accept: {}, aim: {}}}", rule.band->accept.value,
                                 rule.band->aim.value));
  }
  return fmt::format("{{{}}}", fmt::join(fields, ", "));
}

std::string print_rules(const RuleSet& rules) {
  std::string text;
  Name last;
  for (const auto& [container, resource, rule] : rules) {
    if (std::exchange(last, container) != container)
      text += container == "null" ? "\"null\":\n" : fmt::format("{}:\n", container);
    text += fmt::format("  {}: {}\n", name_of(resource), print_rule(rule));
  }
  return text;
}

}  // namespace plumb::sizing
