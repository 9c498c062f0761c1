#include "tests/e2e/disruption/disruption.hpp"
#include "tests/e2e/disruption/steps.hpp"

// Containers with `RestartContainer`, behind a PodDisruptionBudget.
namespace plumb::e2e {
namespace {

/// The tolerance alone would let two go.
const Workload five_that_restart{.replicas = 5, .ready_after = "2s"};

Pods deploy_behind_budget(const Scenario& it, int unavailable) {
  auto pods = deploy_with(it, five_that_restart, "", OnResize::restart);
  allow_unavailable(it, five_that_restart, unavailable);
  advise_growth(it, five_that_restart, "InPlaceOrRecreate");
  return pods;
}

void expect_one_restart_at_a_time(const Scenario& it, const Pods& before) {
  it.await_requests(five_that_restart, advised_size);
  expect(it.fewest_ready(5) >= 4, "only {} of 5 pods were Ready", it.fewest_ready(5));
  expect_at_most(it, 1, 2s);
  it.expect_kept(five_that_restart, before);
}

void restarts_keep_to_the_budget(Scenario& it) {
  expect_one_restart_at_a_time(it, deploy_behind_budget(it, 1));
}

void closed_budget_holds_restarts(Scenario& it) {
  const auto before = deploy_behind_budget(it, 0);
  expect_held(it, {"PodDisruptionBudget"});
  allow_unavailable(it, five_that_restart, 1);
  expect_one_restart_at_a_time(it, before);
}

/// It has upstream's rights, so it may not read the budget.
void lone_updater_keeps_to_the_budget(Scenario& parent) {
  Scenario it{parent.stage(), lone_updaters_namespace};
  it.start({Command::updater, {{"vpa-object-namespace", lone_updaters_namespace}}});
  const auto before = deploy_behind_budget(it, 0);
  expect_held_by_event(it, "PodDisruptionBudget");
  allow_unavailable(it, five_that_restart, 1);
  expect_one_restart_at_a_time(it, before);
}

void closed_budget_holds_no_other_resize(Scenario& it) {
  const Workload web;
  const auto before = it.deploy(web);
  allow_unavailable(it, web, 0);
  advise_growth(it, web, "InPlaceOrRecreate");
  it.await_requests(web, advised_size);
  it.expect_kept(web, before);
}

}  // namespace

void add_restarting_resize_cases(Suite& suite) {
  suite.add("RestartsKeepToTheBudget", restarts_keep_to_the_budget, with_resizes);
  suite.add("AClosedBudgetHoldsRestarts", closed_budget_holds_restarts, with_resizes);
  suite.add("ALoneUpdaterKeepsRestartsToTheBudget", lone_updater_keeps_to_the_budget, with_resizes);
  suite.add("AClosedBudgetHoldsNoOtherResize", closed_budget_holds_no_other_resize, with_resizes);
}

}  // namespace plumb::e2e
