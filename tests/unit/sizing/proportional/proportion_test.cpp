#include <random>

#include <gmock/gmock.h>

#include "sizing/recommender/safeguards.hpp"
#include "sizing/status/status.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using testing::HasSubstr;

/// A recommender with its status writer and alarm, for one VPA in a cluster of ten nodes.
class InProportion : public testing::Test, public objects::HistoryCase {
 protected:
  InProportion() {
    run("web-1");
    vpa.spec.stated_mode = kube::UpdateMode::in_place_or_recreate;
    observe();
  }

  void annotate(std::string_view text) {
    vpa.annotations = {{kube::proportional_annotation, text}};
    step();
  }

  void follow_rule(std::string_view more = "") {
    annotate(fmt::format("app: {{memory: {{base: 512Mi, perNode: 16Mi{}}}}}", more));
  }

  void step() {
    observe();
    auto view = recommender->view();
    view.cluster_size = objects::shared(size);
    guards.observe(view, rules, now);
    auto recommendation = recommender->estimate();
    steps.clear();
    auto conditions = guards.apply(recommendation, view, rules, &steps);
    const auto before = memory();
    auto status = with_part(vpa.status, {Author::recommender, conditions, recommendation}, now);
    writes += compare(vpa.status, status) == StatusChange::none ? 0 : 1;
    vpa.status = std::move(status);
    moves += memory() == before ? 0 : 1;
  }

  void pass(Duration span) {
    const auto end = now + span;
    while (guards.revisit_at().value_or(Time::max()) <= end) {
      now = *guards.revisit_at();
      step();
    }
    now = end;
  }

  void have_nodes(std::optional<std::int64_t> nodes, Duration lasting = 5s) {
    size[Unit::node] = nodes;
    step();
    pass(lasting);
  }

  void fail_over() {
    guards = {};
    restart();
    step();
  }

  std::string memory(kube::ResourceList kube::ContainerRecommendation::* figure =
                         &kube::ContainerRecommendation::target) const {
    const auto* const entry = kube::find(vpa.recommendation(), Name{"app"});
    return entry && (entry->*figure).memory ? (entry->*figure).memory->str() : "";
  }

  std::string problem() const {
    const auto& all = vpa.status.conditions;
    const auto found =
        std::ranges::find(all, Name{"ProportionalRuleUnusable"}, &kube::Condition::type);
    return found == all.end() ? "" : fmt::format("{}: {}", found->reason, found->message);
  }

  std::string explanation() const {
    std::string text;
    for (const auto& one : steps) text += one.detail + "\n";
    return text;
  }

  ClusterSize size{{10}};
  Safeguards guards;
  Derivation steps;
  int writes = 0;
  int moves = 0;
};

TEST_F(InProportion, ARuleIsAFloorUnderTheTargetAndBothBoundsThatUsageCanExceed) {
  use("web-1", "500m/100Mi");
  follow_rule();
  EXPECT_EQ(objects::spelled(vpa.recommendation().at(0).target), "587m/672Mi");
  EXPECT_EQ(memory(&kube::ContainerRecommendation::lower_bound), "672Mi");
  now += 1min;
  use("web-1", "500m/2Gi");
  step();
  EXPECT_GT(objects::quantity(memory()), objects::quantity("2Gi"));
  follow_rule(", mode: only");
  EXPECT_EQ(memory(), "672Mi");
  EXPECT_EQ(memory(&kube::ContainerRecommendation::upper_bound), "672Mi");
}

TEST_F(InProportion, AFloorTakesNothingFromAPodWhoseUsageIsUnknown) {
  run("web-2").spec = objects::requirements("/2Gi");
  follow_rule();
  step();
  EXPECT_EQ(memory(), "2Gi");
  use("web-2", "1/100Mi");
  step();
  EXPECT_EQ(memory(), "672Mi");
}

TEST_F(InProportion, ThePolicyAndRoundingStillApply) {
  rules.round_up_to.memory = objects::mebibytes(100);
  vpa.spec.policies = {{.container = Name{"*"}, .max_allowed = objects::amounts("/4Gi")}};
  for (const auto* mode : {", mode: floor", ", mode: only"}) {
    follow_rule(mode);
    EXPECT_EQ(memory(), "700Mi");
    have_nodes(500);
    EXPECT_EQ(memory(), "4Gi");
    EXPECT_EQ(memory(&kube::ContainerRecommendation::uncapped_target), "8600Mi");
    have_nodes(10, 15min);
    EXPECT_EQ(memory(), "700Mi");
  }
}

TEST_F(InProportion, ASurgeOfAnyPaceIsAnsweredInFewStepsAndNeverLate) {
  using enum kube::UpdateMode;
  const std::vector<std::tuple<kube::UpdateMode, Duration, int>> surges{
      {in_place, 5ms, 1}, {in_place, 1s, 14}, {in_place, 30s, 15},
      {recreate, 5ms, 1}, {recreate, 1s, 13}, {recreate, 10min, 13}};
  for (const auto& [mode, pace, most_moves] : surges) {
    vpa.spec.stated_mode = mode;
    have_nodes(10, 1h);
    follow_rule();
    moves = 0;
    for (std::int64_t nodes = 11; nodes <= 500; ++nodes) {
      have_nodes(nodes, pace);
      const auto five_seconds_ago = std::max<std::int64_t>(10, nodes - (5s + pace - 1ns) / pace);
      ASSERT_GE(objects::quantity(memory()).units() >> 20, 512 + 16 * five_seconds_ago);
    }
    pass(1h);
    EXPECT_LE(moves, most_moves + 1) << kube::format_duration(pace);
    EXPECT_THAT(objects::quantity(memory()).units() >> 20,
                testing::AllOf(testing::Ge(8512), testing::Le(mode == recreate ? 10640 : 8512)));
  }
}

TEST_F(InProportion, ASurgeInLeapsEndsAtTheRulesOwnAmount) {
  follow_rule();
  for (const auto nodes : {100, 200, 300, 494, 500}) have_nodes(nodes);
  EXPECT_EQ(memory(), "8512Mi");
}

TEST_F(InProportion, ShrinkingWaitsForTheQuietTimeAndThenGoesAllTheWay) {
  size[Unit::node] = 500;
  follow_rule();
  for (std::int64_t nodes = 499; nodes >= 10; --nodes) have_nodes(nodes, 500ms);
  pass(15min - 246s);
  EXPECT_EQ(memory(), "8512Mi");
  pass(1s);
  EXPECT_EQ(memory(), "672Mi");
  EXPECT_EQ(writes, 4);
}

TEST_F(InProportion, ACountThatFlapsAcrossAStepMovesNothingAndWritesNothing) {
  size[Unit::node] = 500;
  annotate("app: {memory: {base: 1Gi, perNode: {amount: 1Gi, every: 10}}}");
  const auto flap = [this] {
    for (int turn = 0; turn < 200; ++turn) have_nodes(10 + turn % 2, 20s);
  };
  flap();
  EXPECT_EQ(memory(), "3Gi");
  EXPECT_EQ(moves, 2);
  writes = 0;
  flap();
  EXPECT_EQ(writes, 0);
}

TEST_F(InProportion, TheAmountAndItsQuietTimeSurviveAFailoverWithoutAnyHistory) {
  size[Unit::node] = 500;
  follow_rule(", mode: only");
  have_nodes(10, 10min);
  writes = 0;
  fail_over();
  pass(5min - 1s);
  EXPECT_EQ(memory(), "8512Mi");
  EXPECT_EQ(writes, 0);
  pass(1s);
  EXPECT_EQ(memory(), "672Mi");
}

TEST_F(InProportion, AnEditedRuleAppliesAtOnceAndARemovedOneLeavesNothing) {
  size[Unit::node] = 500;
  follow_rule();
  have_nodes(10);
  annotate(R"({"app": {"cpu": {"base": 1}, "memory": {"perNode": "16Mi", "base": "0.5Gi"}}})");
  EXPECT_EQ(memory(), "8512Mi");
  annotate("app: {memory: {base: 1Gi, perNode: 1Mi}}");
  EXPECT_EQ(objects::spelled(vpa.recommendation().at(0).target), "/1034Mi");
  vpa.annotations = {};
  step();
  EXPECT_THAT(vpa.recommendation(), testing::IsEmpty());
  EXPECT_THAT(vpa.status.conditions, testing::IsEmpty());
}

TEST_F(InProportion, TheLastGoodFloorOutlastsABadRuleAndAFailover) {
  run("web-1", "proxy");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"app: {memory: {base: -1}}", "Malformed: .*app.memory.base: must not be negative"},
      {"ap: {memory: {base: 1}}",
       "UnknownContainer: .*ap is not .* app, proxy .did you mean app.*"},
      {"app: {memory: {base: 1, perNode: 60Ti}}", "TooLarge: .*app.memory.*"},
      {"app: {memory: {base: 1, perPod: 1}}", "ClusterSizeUnknown: .*pods cannot be counted.*"},
  };
  for (const auto& [text, complaint] : cases) {
    follow_rule();
    EXPECT_EQ(problem(), "");
    annotate(text);
    fail_over();
    pass(1h);
    EXPECT_THAT(problem(), testing::MatchesRegex(complaint));
    EXPECT_EQ(vpa.recommendation().size(), 1U);
    EXPECT_EQ(memory(), "672Mi");
  }
}

TEST_F(InProportion, ARuleThatThePolicyOverridesSaysSo) {
  vpa.spec.policies = {{.container = Name{"app"}, .controlled = {true, false}}};
  follow_rule();
  EXPECT_THAT(problem(), HasSubstr("excludes the memory of app; change its controlledResources"));
  EXPECT_EQ(memory(), "");
}

TEST_F(InProportion, UnknownCountsAreNotAnEmptyCluster) {
  size = {};
  use("web-1", "/100Mi");
  follow_rule(", mode: only");
  EXPECT_EQ(memory(), "");
  have_nodes(500);
  have_nodes(std::nullopt, 1h);
  EXPECT_EQ(memory(), "8512Mi");
  EXPECT_THAT(problem(), HasSubstr("RBAC permission to list and watch nodes"));
  EXPECT_THAT(explanation(), HasSubstr("512Mi + 500 nodes x 16Mi = 8512Mi, by the counts in the"));
}

TEST_F(InProportion, TheDerivationSaysWhyAnAmountIsKept) {
  follow_rule();
  have_nodes(500);
  have_nodes(400, 2min);
  EXPECT_THAT(explanation(), HasSubstr("8.312Gi is kept until 2026-01-01T00:15:05Z"));
}

TEST_F(InProportion, ADipJustAfterHalfOfTheWaitDoesNotCountUnderANewLeader) {
  size[Unit::node] = 500;
  follow_rule();
  now += 100ms;
  have_nodes(160, 450s + 100ms);
  size[Unit::node] = 20;
  fail_over();
  pass(451s);
  EXPECT_EQ(memory(), "3Gi");
}

TEST_F(InProportion, ANewLeaderDecidesAsTheOldOneWouldHave) {
  const auto amounts_of = [this](std::uint32_t seed, bool fails_over) {
    std::mt19937 random{seed};
    now = objects::new_year;
    vpa.status = {};
    size[Unit::node] = 100;
    guards = {};
    follow_rule();
    std::vector<std::string> amounts;
    for (int turn = 0; turn < 60; ++turn) {
      // Surges, dips, and waits of any length.
      const auto change = static_cast<std::int64_t>(random() % 41) - (turn / 10 % 2 == 0 ? 10 : 35);
      have_nodes(std::max<std::int64_t>(*size[Unit::node] + change, 1),
                 61s + 1s * (random() % 300));
      // A wait to shrink is in the status after a minute.
      const bool is_in_status = !guards.revisit_at() || rule_amounts_in(vpa.status)[0].shrinks_at;
      if (fails_over && is_in_status) fail_over();
      amounts.push_back(memory());
    }
    return amounts;
  };
  for (const auto mode : {kube::UpdateMode::in_place, kube::UpdateMode::recreate}) {
    vpa.spec.stated_mode = mode;
    for (std::uint32_t seed = 1; seed <= 20; ++seed)
      ASSERT_EQ(amounts_of(seed, true), amounts_of(seed, false)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace plumb::sizing
