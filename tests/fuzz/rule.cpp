#include "sizing/base/amounts.hpp"
#include "sizing/settings/proportional_rule_text.hpp"
#include "tests/fuzz/fuzz.hpp"

void plumb::fuzz::try_input(std::string_view input) {
  const auto rules = sizing::parse_rules(input);
  if (!is_accepted(rules)) return;
  const auto again = sizing::parse_rules(print_rules(*rules));
  require(again == *rules, "the spelling parses back");
  for (const auto& rule : *rules) {
    const auto least = amount_at(rule, {{1, 0, 0, 0}});
    const auto most = amount_wanted(rule, {{1 << 20, 1 << 30, 1 << 30, 1 << 30}}, std::nullopt);
    require(least > Amount{} && most > Amount{}, "an amount is positive");
    require(rule.rule.band || least <= most, "a larger cluster needs no less");
    require(most.value <= sizing::largest_estimate.value + 1, "an amount is bounded");
  }
}
