#include "sizing/inventory/inventory.hpp"
#include "tests/unit/sizing/disruption/disruption_case.hpp"

namespace plumb::sizing {
namespace {

namespace kinds = kube::kinds;

kube::DisruptionBudgetPtr budget_with(std::string_view status, std::string_view selector = "{}") {
  return objects::must(kube::parse_as<kube::DisruptionBudgetPtr>(
      kinds::disruption_budget,
      fmt::format(R"({{"metadata": {{"namespace": "shop", "name": "web", "generation": 2}},
                      "spec": {{"selector": {}}}, "status": {{{}}}}})",
                  selector, status)));
}

constexpr std::string_view one_of_five =
    R"("observedGeneration": 2, "desiredHealthy": 4, "disruptionsAllowed": 1)";

/// Five pods that a resize restarts, under a budget whose status never follows them.
class Restarts : public objects::DisruptionCase {
 protected:
  Restarts() {
    run(kinds::replica_set, 5, "{}", kube::UpdateMode::in_place_or_recreate);
    restart_on_resize();
    budgets = {{budget_with(one_of_five)}};
  }
};

TEST_F(Restarts, UseTheBudgetUntilThePodIsReadyAgain) {
  EXPECT_EQ(act(), "resize web-0");
  EXPECT_FALSE(plan.actions[0].asks_budget_first);
  EXPECT_EQ(decide(), "PodDisruptionBudget");
  EXPECT_THAT(message(), testing::HasSubstr("restarts a container"));
  begin_resize(pods[0], kube::ResizeState::in_progress);
  EXPECT_EQ(verdict_on(pods[1]), "PodDisruptionBudget");
  finish_resize(pods[0]);
  fail_probe(pods[0]);
  EXPECT_EQ(decide(), "PodDisruptionBudget");
  pods[0].ready_since = now;
  EXPECT_EQ(decide(), "resize web-1");
}

TEST_F(Restarts, HoldAnEvictionThatTheApiServerWouldAllow) {
  begin_resize(pods[0], kube::ResizeState::in_progress);
  vpa.spec.stated_mode = kube::UpdateMode::recreate;
  EXPECT_EQ(verdict_on(pods[1]), "PodDisruptionBudget");
}

TEST_F(Restarts, AreRefusedWhereverAnEvictionWouldBe) {
  budgets = {{budget_with(R"("observedGeneration": 1, "disruptionsAllowed": 5)")}};
  EXPECT_EQ(decide(), "PodDisruptionBudget");
  budgets = {{budget_with(one_of_five), budget_with(one_of_five)}};
  EXPECT_EQ(decide(), "PodDisruptionBudget");
  budgets = {{budget_with(
      fmt::format(R"({}, "disruptedPods": {{"other": null, "web-4": null}})", one_of_five))}};
  EXPECT_EQ(verdict_on(pods[0]), "PodDisruptionBudget");
}

TEST_F(Restarts, AreNotHeldForAVictimThatIsDownOrWithoutABudget) {
  oom_kill(pods[3]);
  oom_kill(pods[4]);
  EXPECT_EQ(decide(), "resize web-3, resize web-4");
  budgets->clear();
  rules.tolerance = 1;
  EXPECT_EQ(verdict_on(pods[2]), "resize");
}

TEST_F(Restarts, GoOneAtATimeAfterADryRunIfBudgetsCannotBeRead) {
  budgets.reset();
  EXPECT_EQ(act(), "resize web-0");
  EXPECT_TRUE(plan.actions[0].asks_budget_first);
  EXPECT_EQ(decide(), "ResizePending");
  begin_resize(pods[0], kube::ResizeState::in_progress);
  EXPECT_EQ(decide(), "ResizePending");
  finish_resize(pods[0]);
  fail_probe(pods[0]);
  EXPECT_EQ(decide(), "ResizePending") << "the budget's status may not show it yet";
  now = plan.revisit_at.value();
  EXPECT_EQ(decide(), "resize web-1");
}

TEST_F(Restarts, ThatAreDeferredHoldTheOthersOnlyForAWhileIfBudgetsCannotBeRead) {
  budgets.reset();
  vpa.spec.stated_mode = kube::UpdateMode::in_place;
  begin_resize(pods[0], kube::ResizeState::deferred);
  EXPECT_EQ(verdict_on(pods[1]), "ResizePending");
  now += 5min;
  EXPECT_EQ(verdict_on(pods[1]), "resize");
}

TEST(DisruptionBudgets, AreUnknownUntilListedAndThenMatchByLabels) {
  Inventory inventory{{}, {}};
  const kube::Pod pod{.meta = {.key = {Name{"shop"}, Name{"a"}}}, .labels = {{"app", "web"}}};
  const kube::Pod other{.meta = {.key = {Name{"shop"}, Name{"b"}}}};
  const auto budget = budget_with(one_of_five, R"({"matchLabels": {"app": "web"}})");
  for (const auto& each : {pod, other}) inventory.apply(kinds::pod, {objects::shared(each)});
  inventory.apply(kinds::disruption_budget, {budget});
  EXPECT_FALSE(inventory.budgets_over(pod));
  inventory.set_complete(kinds::disruption_budget, true);
  EXPECT_EQ(inventory.budgets_over(pod), std::vector{budget});
  EXPECT_THAT(inventory.budgets_over(other).value(), testing::IsEmpty());
  EXPECT_THAT(inventory.pods_under(*budget), testing::SizeIs(1));
  EXPECT_THAT(inventory.missing_from(kinds::disruption_budget, {}), testing::SizeIs(1));
}

}  // namespace
}  // namespace plumb::sizing
