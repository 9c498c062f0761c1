#include "cli/explain/rule_suggestion.hpp"

#include <gmock/gmock.h>

#include "sizing/settings/proportional_rule_text.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::cli::explain {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The container `app` has used 250Mi + 6Mi for each node, at those sizes.
RuleSuggestion suggested_for(std::string_view rules, const std::vector<std::int64_t>& sizes) {
  kube::UsageBySize record;
  for (const auto nodes : sizes)
    record.settled.push_back({{{nodes}}, {.memory = objects::mebibytes(250 + 6 * nodes)}});
  const auto view =
      objects::resolved_view({.annotations = {{kube::proportional_annotation, rules}}});
  return suggest_rule(view, UsageRecords{{Name{"app"}, record}}, 0).value();
}

TEST(RuleSuggestion, ComparesThePresentRuleWithTheUsageAtEachSize) {
  const auto sentences_on = [](std::string_view rules) {
    return suggested_for(rules, {10, 100, 500}).containers.at(0).sentences;
  };
  const auto range = HasSubstr("at 3 cluster sizes, with 10 to 500 nodes.");
  EXPECT_THAT(sentences_on("app: {memory: {base: 512Mi, perNode: 16Mi}}"),
              ElementsAre(range, "The present memory rule gives 2.17 to 2.62 times the usage."));
  EXPECT_THAT(sentences_on("app: {memory: {base: 1Gi, perNode: 2Mi}}"),
              ElementsAre(range, HasSubstr("It is too low where the busiest pod used 3250Mi: 1Gi + "
                                           "500 nodes x 2Mi = 2024Mi.")));
}

TEST(RuleSuggestion, KeepsWhatTheUserHasChosenAndTheRulesThatItCannotReplace) {
  const auto suggestion = suggested_for(R"(
app:
  cpu: {base: 1}
  memory: {base: 1Gi, max: 8Gi, mode: only, shrinkAfter: 1h, tolerance: 50}
proxy:
  memory: {base: 64Mi})",
                                        {10, 100, 500});
  EXPECT_EQ(print_rules(suggestion.rules), R"(app:
  cpu: {base: 1}
  memory: {base: 250Mi, perNode: 6Mi, max: 8Gi, mode: only, shrinkAfter: 1h0m0s}
proxy:
  memory: {base: 64Mi}
)");
}

TEST(RuleSuggestion, SaysWhatIsMissing) {
  const auto suggestion = suggested_for("learn", {10, 500});
  EXPECT_THAT(suggestion.rules, testing::IsEmpty());
  EXPECT_THAT(suggestion.containers.at(0).sentences,
              ElementsAre(HasSubstr("So far there is usage at 2 cluster sizes, with 10 to 500")));
}

}  // namespace
}  // namespace plumb::cli::explain
