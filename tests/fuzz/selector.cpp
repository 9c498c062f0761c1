#include "kube/api/selector.hpp"

#include "tests/fuzz/fuzz.hpp"

void plumb::fuzz::try_input(std::string_view input) {
  const auto selector = kube::Selector::parse(input);
  if (!is_accepted(selector)) return;
  const auto again = kube::Selector::parse(selector->str());
  require(again == *selector, "the spelling parses back");
  const kube::StringMap labels{{"app", "web"}, {"n", "7"}};
  require(again->matches(labels) == selector->matches(labels), "it matches alike");
}
