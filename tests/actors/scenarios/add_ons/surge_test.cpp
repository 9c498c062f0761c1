#include "tests/actors/scenarios/add_ons/add_on.hpp"

namespace plumb::model {
namespace {

using testing::HasSubstr;

constexpr auto memory_rule = "app: {memory: {base: 512Mi, perNode: 16Mi}}";

class Surge : public AddOn {};

TEST_F(Surge, AResourceWithoutARuleKeepsTheTemplateUnlessThePolicyNamesIt) {
  lower_at_once();
  const auto& web = run_with(memory_rule, stand_in());
  start();
  run_for(10min);
  EXPECT_EQ(limits(), all_at(mebibytes(672)));
  workloads.roll_out(web);
  grow_to(500);
  run_for(1h);
  EXPECT_EQ(limits(Resource::cpu), all_at(stated.cpu));
  store.merge(address_of(kinds::vpa, "web"), R"({"spec": {"resourcePolicy": {"containerPolicies":
      [{"containerName": "app", "controlledResources": ["cpu", "memory"]}]}}})");
  run_for(10min);
  EXPECT_LT(limits(Resource::cpu).second, Amount{800});
}

TEST_F(Surge, TheNewCountIsTheTriggerOfARaiseWhateverArrivesDuringItsDelay) {
  run_with(memory_rule, stand_in());
  auto& plumb = start({.clock_rate = 0.999});
  run_for(10min);
  have_nodes(100);
  run_for(2s);
  store.merge(address_of(kinds::vpa, "web"), R"({"spec": {"updatePolicy": {"minReplicas": 1}}})");
  run_for(5s);
  auto records = plumb.tracer().decisions.read({}, 7s).records;
  std::erase_if(records, [](const auto& one) { return one.decision.reason != "TargetChanged"; });
  ASSERT_THAT(records, testing::Not(testing::IsEmpty()));
  EXPECT_THAT(records.back().decision.detail, HasSubstr("100 nodes"));
  EXPECT_THAT(records.back().trigger.str(), HasSubstr("the count of nodes went from 10 to "));
}

TEST_F(Surge, WhatTheRuleAddedIsGivenBackWithTheRuleAndNoMore) {
  for (const auto* const mode : {"InPlaceOrRecreate", "Recreate"}) {
    const auto& web = run_with(memory_rule, stand_in(mode));
    auto& plumb = start();
    run_for(10min);
    for (const auto count : {50, 100, 200, 300, 400, 500}) {
      grow_to(count);
      run_for(1min);
    }
    run_for(1h);
    EXPECT_GE(limits().first, mebibytes(8512)) << mode;
    have_nodes(10);
    run_for(14min);
    EXPECT_GE(limits().first, mebibytes(8512)) << mode;
    run_for(2min);
    EXPECT_EQ(limits(), all_at(stated.memory)) << mode << ": it has less than a day of history";
    EXPECT_EQ(target().memory, mebibytes(672));
    EXPECT_EQ(plumb.metrics()(metric::started_trials).Value(), 0);
    EXPECT_EQ(kills, 0);
    plumb.terminate();
    workloads.tear_down(web);
    for (const auto* const kind : {&kinds::vpa, &kinds::checkpoint}) {
      for (const auto& object : store.list(address_of(*kind))) store.erase(object->address);
    }
    run_for(1min);
  }
}

TEST_F(Surge, ASizeThatPassedItsTrialReturnsWithoutAnotherEvenUnderANewLeader) {
  settings.decreases.min_history = learning_takes;
  settings.updater->rules.lifetime_threshold = 1min;
  run_with(memory_rule, stand_in());
  auto& first = start();
  run_for(1h);
  ASSERT_EQ(limits(), all_at(mebibytes(672)));
  grow_to(500);
  run_for(20min);
  have_nodes(10);
  run_for(10min);
  first.terminate();
  run_for(10s);
  auto& second = start();
  run_for(6min);
  EXPECT_EQ(limits(), all_at(mebibytes(672)));
  skip(second, 25h);
  run_for(10min);
  EXPECT_EQ(limits(), all_at(mebibytes(672)));
  EXPECT_EQ(second.metrics()(metric::started_trials).Value(), 0);
  EXPECT_EQ(kills, 0);
}

TEST_F(Surge, ARaiseInPlaceDoesNotWaitForTheRateLimit) {
  settings.updater->actions_per_second = 0.01;
  auto workload = stand_in();
  workload.replicas = 4;
  run_with(memory_rule, workload);
  start();
  run_for(1min);
  have_nodes(100);
  EXPECT_TRUE(run_until([&] { return limits().first == mebibytes(2112); }, 4s));
}

TEST_F(Surge, MemoryThatIsStillInUseIsNotTakenAway) {
  run_with(memory_rule, stand_in());
  start();
  grow_to(500);
  run_for(10min);
  have_nodes(10);
  extra_mebibytes = 2000;
  run_for(30min);
  EXPECT_THAT(limits().first,
              testing::AllOf(testing::Gt(mebibytes(2650)), testing::Lt(mebibytes(3000))));
  extra_mebibytes = 0;
  run_for(5min);
  EXPECT_EQ(limits(), all_at(stated.memory));
  EXPECT_EQ(kills, 0);
}

TEST_F(Surge, UsageAboveTheRuleStillCountsAtItsOwnSize) {
  extra_mebibytes = 600;
  run_with(memory_rule, stand_in());
  start();
  run_for(10min);
  const auto before = target().memory;
  extra_mebibytes = 0;
  grow_to(500);
  run_for(10min);
  have_nodes(10);
  run_for(2h);
  EXPECT_EQ(target().memory, before);
}

TEST_F(Surge, ANewPodKeepsRoomForThePeakAtThePresentSize) {
  settings.recommender->rules.target_percentile.memory = 0.5;
  auto workload = stand_in();
  workload.replicas = 3;
  workload.usage = [](int replica, Duration) {
    return Size{{100}, mebibytes(replica == 0 ? 2000 : 300)};
  };
  const auto& web = run_with(memory_rule, workload);
  start();
  run_for(10min);
  workloads.roll_out(web);
  run_for(1s);
  EXPECT_GE(limits().first, mebibytes(2350));
}

TEST_F(Surge, APeakJustAfterAShrinkCountsAtTheNewSize) {
  have_nodes(500);
  auto workload = stand_in();
  workload.requests.memory = workload.limits.memory = mebibytes(4096);
  run_with("app: {memory: {base: 64Mi, perNode: 1Mi}}", workload);
  start();
  run_for(10min);
  have_nodes(100);
  for (const auto extra : {0, 1000, 0, 0}) {
    extra_mebibytes = extra;
    run_for(6min);
  }
  EXPECT_THAT(target().memory,
              testing::AllOf(testing::Gt(mebibytes(1850)), testing::Lt(mebibytes(2400))));
}

TEST_F(Surge, WhatARuleAddedBeforeTheProvenSizeWasStoredIsGivenBackToo) {
  run_with(memory_rule, stand_in());
  auto& first = start();
  grow_to(100);
  run_for(5min);
  first.terminate();
  run_for(10s);
  store.erase(address_of(kinds::checkpoint, "web-app"));
  start();
  run_for(5min);
  have_nodes(10);
  run_for(20min);
  EXPECT_EQ(limits(), all_at(stated.memory));
}

TEST_F(Surge, OomKillsRaiseTheSizeAboveARuleInModeOnly) {
  const auto& web = run_with("app: {memory: {base: 400Mi, perNode: 2Mi, mode: only}}", stand_in());
  auto& first = start();
  run_for(2min);
  EXPECT_EQ(limits(), all_at(mebibytes(420)));
  have_nodes(100);
  run_for(7min);
  EXPECT_LE(kills, 2 * 5);
  EXPECT_GE(limits().first, need().memory);
  EXPECT_THAT(condition_message(store, "web", "ProportionalRuleTooLow"),
              HasSubstr("the memory rule of container app is too low: it gives 600Mi"));

  const auto [raised, kills_so_far] = std::pair{limits(), kills};
  first.terminate();
  run_for(10s);
  auto& second = start();
  run_for(1min);
  skip(second, 24h * 9);
  run_for(10min);
  EXPECT_EQ(limits(), raised);
  annotate("app: {memory: {base: 260Mi, perNode: 6Mi, mode: only}}");
  run_for(1min);
  EXPECT_EQ(reason_of("ProportionalRuleTooLow", web), "");
  EXPECT_EQ(target().memory, mebibytes(860));
  EXPECT_EQ(kills, kills_so_far);
}

TEST_F(Surge, AKillBeforeTheRaiseHasArrivedDoesNotBlameTheRule) {
  const auto& web = run_with("app: {memory: {base: 260Mi, perNode: 6Mi, mode: only}}", stand_in());
  start();
  run_for(2min);
  have_nodes(15);
  run_for(2min);
  EXPECT_GT(kills, 0);
  EXPECT_EQ(limits(), all_at(mebibytes(350)));
  EXPECT_EQ(reason_of("ProportionalRuleTooLow", web), "");
}

TEST_F(Surge, AFloorLowersNothingInAWorkloadThatIsCreatedLater) {
  lower_at_once();
  auto workload = stand_in();
  workload.requests.memory = workload.limits.memory = mebibytes(4096);
  workload.start_time = 10min;
  workloads.create_vpa(workload);
  annotate(memory_rule);
  start();
  run_for(1min);
  ASSERT_EQ(target().memory, mebibytes(672));
  const auto vpa = store.find(address_of(kinds::vpa, "web"));
  workloads.deploy(workload);
  store.put(vpa->address, vpa->document);
  run_for(9min);
  EXPECT_EQ(limits(), all_at(mebibytes(4096)));
}

TEST_F(Surge, APodKeepsItsSizeWhileNodesCannotBeCounted) {
  lower_at_once();
  refuse([](const Call& call) { return call.concerns(kinds::node); }, {.status = 403});
  const auto& web = run_with(memory_rule, stand_in("Recreate"));
  start();
  run_for(20min);
  EXPECT_EQ(reason_of("ProportionalRuleUnusable", web), "ClusterSizeUnknown");
  EXPECT_EQ(target().memory, stated.memory);
  EXPECT_EQ(referee.disruptions(), 0);
}

TEST_F(Surge, TheCountsAndEachAmountAreMetrics) {
  run_with(memory_rule, stand_in());
  auto& plumb = start();
  run_for(10s);
  const auto* const amount = R"(plumb_proportional_rule_amount{container="app",resource="memory",)"
                             R"(vpa_name="web",vpa_namespace="shop"} 704643072)";
  EXPECT_THAT(plumb.metrics().render(),
              testing::AllOf(HasSubstr(amount), HasSubstr(R"(plumb_cluster_size{unit="nodes"} 10)"),
                             HasSubstr(R"(plumb_cluster_size{unit="pods"} 2)")));
  annotate("learn");
  run_for(10s);
  EXPECT_THAT(plumb.metrics().render(), testing::Not(HasSubstr("plumb_proportional_rule_amount{")));
}

TEST_F(Surge, ALeakIsReportedWithItsRateAndOutlastsAFailover) {
  const auto& web = run_with(memory_rule, stand_in());
  auto& first = start();
  run_for(3h);
  EXPECT_EQ(reason_of("LikelyLeak", web), "");
  time.every(1min, [this] { ++extra_mebibytes; });
  run_for(2h);
  const auto has_rate = testing::ContainsRegex("app grows by about (5[2-9]|6[0-8]).*Mi an hour");
  EXPECT_THAT(condition_message(store, "web", "LikelyLeak"), has_rate);
  first.terminate();
  run_for(10s);
  start();
  run_for(2min);
  EXPECT_THAT(condition_message(store, "web", "LikelyLeak"), has_rate);
}

}  // namespace
}  // namespace plumb::model
