#include <gmock/gmock.h>

#include "sizing/admission/admission.hpp"
#include "sizing/settings/proportional_rule_text.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::sizing {
namespace {

ContainerRule only_rule_in(std::string_view text) {
  return objects::must(parse_rules(fmt::format("app: {{{}}}", text))).at(0);
}

TEST(ProportionalRules, GiveTheirAmountAndShowTheArithmetic) {
  const ClusterSize size{{10, 80, 25, 60}};
  const std::vector<std::pair<std::string, std::string>> cases{
      {"memory: {base: 1Gi}", "1Gi = 1Gi"},
      {"memory: {base: 1.5Gi, perNode: 16Mi}", "1536Mi + 10 nodes x 16Mi = 1696Mi"},
      {"memory: {base: 0, perPod: 1Mi, perContainer: 0.5Mi}",
       "0 + 25 pods x 1Mi + 60 containers x 512Ki = 55Mi"},
      {"cpu: {base: 0.1, perNode: 0.25m}", "100m + 10 nodes x 0.25m = 103m"},
      {"cpu: {base: 1, perNode: 1, max: 4}", "1 + 10 nodes x 1, at most 4 = 4"},
      {"cpu: {base: 1, perNode: {amount: 1, every: 4}, perCore: 10m, combine: largest}",
       "1 + the largest of 3 steps (10 nodes, 4 a step) x 1 and 80 cores x 10m = 4"},
      {"cpu: {base: 1, perPod: 1m, ladder: {}}", "1 + 36 pods (the rung above 25) x 1m = 1036m"},
      {"cpu: {base: 1, perNode: 1m, ladder: {from: 1, factor: 1.01}}", "1 + 10 nodes x 1m = 1010m"},
  };
  for (const auto& [text, arithmetic] : cases)
    EXPECT_EQ(arithmetic_of(only_rule_in(text), size), arithmetic);
}

TEST(ProportionalRules, ReadAlikeAsJsonAndYamlAndAsPrinted) {
  const auto rules = objects::must(parse_rules(
      "{\"web\": {\"memory\": {\"base\": \"1Gi\", \"tolerance\": 5, \"shrinkAfter\": 0},\r\n"
      "\t\"cpu\": {\"base\": 1, \"perCore\": {\"amount\": \"0.5m\", \"every\": 8}, \"max\": 4,"
      "\"combine\": \"largest\", \"ladder\": {\"factor\": 2.25}, \"mode\": \"only\","
      "\"stride\": 0, \"band\": {\"accept\": 20, \"aim\": 10}}}, \"1\": {\"cpu\": {\"base\": "
      "2}}}"));
  EXPECT_EQ(
      print_rules(rules),
      "1:\n  cpu: {base: 2}\n"
      "web:\n  cpu: {base: 1, perCore: {amount: 0.5m, every: 8}, combine: largest, ladder: "
      "{from: 16, factor: 2.25}, max: 4, mode: only, stride: 0, band: {accept: 20, aim: 10}}\n"
      "  memory: {base: 1Gi, shrinkAfter: 0s, tolerance: 5}\n");
  EXPECT_EQ(objects::must(parse_rules(print_rules(rules))), rules);
}

TEST(ProportionalRules, AreRefusedWithTheFieldAtFault) {
  const auto memory = [](std::string_view fields) {
    return fmt::format("app: {{memory: {{{}}}}}", fields);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", R"(expected "learn", or rules by container)"},
      {"[1]", R"(expected "learn", or rules by container)"},
      {R"({"app": {)", "not valid YAML at line 1"},
      {std::string(100, '['), "nested over 64 deep"},
      {std::string(20'000, ' '), "is over 16 KiB long"},
      {"'*': {}", R"("*": is not the name of a container)"},
      {"app: {}", "app: has no rule for cpu or memory"},
      {"app: 1Gi", "app: expected a mapping"},
      {"app: {cpu: {base: 1}}\napp: {memory: {base: 1}}", R"("app" is given twice)"},
      {"app: {storage: {base: 1}}", "app.storage: unknown field; the fields here are cpu, memory"},
      {"app: {memory: 1Gi}", "app.memory: expected a mapping"},
      {memory("perNode: 1Mi"), "app.memory.base: is required"},
      {memory("base: 0"), "app.memory.base: must be above zero"},
      {memory("base: 1GB"), R"(app.memory.base: "1GB" is not a quantity)"},
      {memory("base: 512m"), "app.memory.base: 512m is less than a byte"},
      {memory("base: 1, perNodes: 1"), "app.memory.perNodes: unknown field; did you mean perNode?"},
      {memory("base: 1, perNode: "), "app.memory.perNode: has no value"},
      {memory("base: 1, perNode: -1Mi"), "app.memory.perNode: must not be negative"},
      {memory("base: 1, perPod: 8Ei"), "app.memory.perPod: must be at most 64Ti"},
      {memory("base: 1e99"), "app.memory.base: must be at most 64Ti"},
      {memory("base: 1, perCore: {amount: 1, every: 0}"),
       "app.memory.perCore.every: must be from 1"},
      {memory("base: 1, ladder: {factor: 1}"), "app.memory.ladder.factor: must be from 1.01"},
      {memory("base: 1, max: 0"), "app.memory.max: must be above zero"},
      {memory("base: 1, mode: ceiling"), "app.memory.mode: must be floor or only"},
      {memory("base: 1, shrinkAfter: -1m"), "app.memory.shrinkAfter: must be from 0s"},
      {memory("base: 1, shrinkAfter: 900"), "app.memory.shrinkAfter: must be a duration"},
      {memory("base: 1, stride: 101"), "app.memory.stride: must be from 0 to 100"},
      {memory("base: 1, band: {accept: 5, aim: 6}"), "app.memory.band.aim: must be from 0 to 5"},
  };
  for (const auto& [text, error] : cases)
    EXPECT_THAT(objects::error_of(parse_rules(text)), testing::StartsWith(error));
}

TEST(ProportionalRules, AreCheckedByTheWebhookUnlessStoredAlready) {
  const auto key = kube::proportional_annotation;
  const kube::VpaDraft good{.annotations = {{key, "app: {cpu: {base: 1}}"}}};
  const kube::VpaDraft bad{.annotations = {{key, "app: {cpu: {base: -1}}"}}};
  EXPECT_EQ(admit_vpa({good}, {}).outcome, kube::Verdict::Outcome::skipped);
  EXPECT_EQ(describe(std::get<kube::Denial>(admit_vpa({bad, good}, {}).action)),
            "metadata.annotations[plumb.vpa/proportional]: Invalid value: "
            R"("app: {cpu: {base: -1}}": app.cpu.base: must not be negative)");
  const auto edit = admit_vpa({bad, bad}, {});
  EXPECT_EQ(edit.outcome, kube::Verdict::Outcome::skipped);
  EXPECT_THAT(edit.warnings, testing::ElementsAre(testing::HasSubstr("app.cpu.base")));
}

}  // namespace
}  // namespace plumb::sizing
