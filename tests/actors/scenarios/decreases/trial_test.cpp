#include "tests/actors/scenarios/decreases/decreases.hpp"

namespace plumb::model {
namespace {

using testing::HasSubstr;

class Trials : public Decreases, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(, Trials, testing::Values("Recreate", "InPlaceOrRecreate"),
                         [](const auto& mode) { return mode.param; });

TEST_P(Trials, OnDefaultSettingsNothingIsLoweredForADayAndThenOnePodInTenForHalfAnHour) {
  settings.decreases = {};
  const auto& web = running(oversized(GetParam(), 20));
  start();
  run_for(24h - 1min);
  EXPECT_THAT(lowered(web), IsEmpty());
  EXPECT_EQ(reason_of("UpdateHeld", web), "Learning");
  EXPECT_EQ(reason_of("LowConfidence", web), "Learning");
  EXPECT_EQ(target().cpu, settled_cpu);
  run_for(30min);
  EXPECT_THAT(lowered(web), SizeIs(2));
  EXPECT_EQ(reason_of("UpdateHeld", web), "AwaitingTrial");
  EXPECT_TRUE(all_are_lowered_within(web, 10min));
  run_for(1h);
  EXPECT_EQ(referee.disruptions(), 20);
}

TEST_P(Trials, AnOomKillRestoresTheSizeForAWeek) {
  const auto& web = running(oversized(GetParam()));
  auto& plumb = start();
  workloads.oom_kill(await_trial_pod(web));
  run_for(2s);
  EXPECT_THAT(lowered(web), IsEmpty());
  EXPECT_EQ(reason_of("DecreaseRolledBack", web), "OomKill");
  run_for(1min);
  skip(plumb, 24h * 7 - 1h);
  run_for(58min);
  EXPECT_EQ(referee.disruptions(), 2);
  await_trial_pod(web);
  EXPECT_EQ(reason_of("DecreaseRolledBack", web), "");
}

TEST_P(Trials, ANewImageEndsTheFloorOfARollback) {
  const auto& web = running(oversized(GetParam()));
  start();
  workloads.oom_kill(await_trial_pod(web));
  run_for(1h);
  workloads.owner_of(web).release();
  await_trial_pod(web);
}

TEST_P(Trials, OneRestartDoesNotFailATrialAndTwoDo) {
  const auto& web = running(oversized(GetParam()));
  start();
  const auto pod = await_trial_pod(web);
  workloads.kubelets().crash(pod, 10s);
  run_for(5min);
  EXPECT_THAT(lowered(web), SizeIs(1));
  workloads.kubelets().crash(pod, 10s);
  run_for(2s);
  EXPECT_THAT(lowered(web), IsEmpty());
  EXPECT_THAT(condition_message(store, "web", "DecreaseRolledBack"), HasSubstr("2 restarts"));
}

TEST_P(Trials, TroubleThatTheControlSharesNeitherFailsNorPassesATrial) {
  const auto& web = running(oversized(GetParam()));
  start();
  await_trial_pod(web);
  for (int round = 0; round < 5; ++round) {
    for (const auto& pod : workloads.pods_of(web)) workloads.kubelets().crash(pod, 7min);
    run_for(8min);
  }
  EXPECT_THAT(lowered(web), SizeIs(1)) << "it was Ready for 5 minutes";
  EXPECT_EQ(reason_of("DecreaseRolledBack", web), "");
  EXPECT_TRUE(all_are_lowered_within(web, 30min));
}

TEST_P(Trials, ANewLeaderGoesOnWithTheTimeAndTheRestarts) {
  elect_leaders();
  const auto& passes = running(oversized(GetParam()));
  auto other = oversized(GetParam());
  other.name = "fails";
  const auto& fails = running(other);
  auto& first = start_warm();
  start_warm();
  await_trial_pod(passes);
  const auto began = time.now();
  const auto pod = await_trial_pod(fails);
  run_for(20min);
  workloads.kubelets().crash(pod, 10s);
  run_for(1min);
  first.kill();
  run_for(2min);
  workloads.kubelets().crash(pod, 10s);
  run_for(2s);
  EXPECT_THAT(lowered(fails), IsEmpty());
  ASSERT_TRUE(run_until([&] { return lowered(passes).size() > 1; }, 10min));
  EXPECT_GE(time.now() - began, 30min - 10s);
}

TEST_P(Trials, ARolloutDoesNotStartATrialAgain) {
  const auto& web = running(oversized(GetParam()));
  start();
  await_trial_pod(web);
  run_for(20min);
  workloads.owner_of(web).release();
  run_for(5min);
  EXPECT_THAT(lowered(web), SizeIs(1));
  EXPECT_TRUE(all_are_lowered_within(web, 10min));
}

TEST_P(Trials, AnOomKillWithinADayOfADecreaseReturnsEveryPodToTheSizeBefore) {
  const auto& web = running(oversized(GetParam()));
  auto& plumb = start();
  ASSERT_TRUE(all_are_lowered_within(web, 1h));
  run_for(5min);
  skip(plumb, 23h);
  run_for(5min);
  workloads.oom_kill(workloads.pods_of(web).front());
  EXPECT_TRUE(run_until([&] { return workloads.runs_at(web, large); }, 2min));
  EXPECT_EQ(reason_of("DecreaseRolledBack", web), "OomKillAfterDecrease");
}

TEST_P(Trials, AnOomKillFromBeforeADecreaseDoesNotUndoIt) {
  auto& web = running({.replicas = 4, .mode = GetParam(), .requests = {large.cpu, mebibytes(650)}});
  const auto all_request = [&](const auto& test) {
    const auto holds = [&] {
      return std::ranges::all_of(workloads.kubelets().of(web), test, &Pod::requests);
    };
    return run_until(holds, 2h);
  };
  const auto demand = [&](Amount memory) {
    workloads.demand(web, {large.cpu, memory});
    run_for(5min);
  };
  start();
  // The day after this first decrease lasts for the rest of the test.
  ASSERT_TRUE(all_request([](Size size) { return size.cpu < large.cpu; }));
  demand(mebibytes(1));
  workloads.oom_kill(workloads.pods_of(web).front());
  run_for(5min);
  demand(large.memory);
  ASSERT_TRUE(workloads.runs_at(web, large));
  demand(mebibytes(1));
  EXPECT_TRUE(all_request([](Size size) { return size.memory < large.memory; }));
  EXPECT_EQ(reason_of("DecreaseRolledBack", web), "");
}

TEST_P(Trials, AnOomKillOfAPodThatADecreaseHasNotReachedDoesNotUndoIt) {
  auto& web = running(oversized(GetParam(), 20));
  workloads.demand(web, {.memory = large.memory});
  start();
  ASSERT_TRUE(run_until([&] { return lowered(web).size() > 2; }, 2h));
  const auto pods = workloads.pods_of(web);
  const auto untouched = std::ranges::find_if(
      pods, [&](const auto& name) { return !is_lowered(workloads.pods().at(name)); });
  ASSERT_NE(untouched, pods.end());
  workloads.oom_kill(*untouched);
  run_for(30min);
  EXPECT_EQ(reason_of("DecreaseRolledBack", web), "");
  for (const Pod* pod : workloads.kubelets().of(web)) EXPECT_LT(pod->requests.cpu, large.cpu);
}

TEST_P(Trials, AnIncreaseInOneResourceDoesNotWaitForTheTrialOfTheOther) {
  auto& web = running(oversized(GetParam()));
  start();
  await_trial_pod(web);
  workloads.demand(web, {.cpu = {3000}});
  run_for(3min);
  int with_less_memory = 0;
  for (const auto* const pod : workloads.kubelets().of(web)) {
    EXPECT_EQ(pod->requests.cpu, Amount{3000});
    with_less_memory += pod->requests.memory < large.memory ? 1 : 0;
  }
  EXPECT_EQ(with_less_memory, 1);
}

TEST_P(Trials, NoDecreaseStartsWhileCheckpointsAreRefused) {
  const auto& web = running(oversized(GetParam()));
  refuse([](const Call& call) { return call.is_write() && call.concerns(kinds::checkpoint); },
         {.status = 500});
  start();
  run_for(2h);
  EXPECT_THAT(lowered(web), IsEmpty());
  EXPECT_EQ(reason_of("DecreasesPaused", web), "CheckpointNotSaved");
  server.intercept = {};
  await_trial_pod(web, 40min);
}

TEST_P(Trials, ARollbackNeedsNoCheckpoint) {
  const auto& web = running(oversized(GetParam()));
  start();
  const auto pod = await_trial_pod(web);
  refuse([](const Call& call) { return call.is_write() && call.concerns(kinds::checkpoint); },
         {.status = 500});
  workloads.oom_kill(pod);
  run_for(1min);
  EXPECT_TRUE(workloads.runs_at(web, large));
}

TEST_P(Trials, ASecondDecreaseKeepsTheReturnFromTheFirst) {
  auto& web = running(oversized(GetParam()));
  workloads.demand(web, {.cpu = {1000}});
  start();
  ASSERT_TRUE(all_are_lowered_within(web, 1h));
  workloads.demand(web, {.cpu = {100}});
  run_for(14h);
  for (const auto* const pod : workloads.kubelets().of(web))
    EXPECT_LT(pod->requests.cpu, Amount{900});
  workloads.oom_kill(workloads.pods_of(web).front());
  EXPECT_TRUE(run_until([&] { return workloads.runs_at(web, large); }, 2min));
}

TEST_P(Trials, TheCheckpointIsSavedOnlyNowAndThenWhateverTheVpaControls) {
  const auto& web = running(oversized(GetParam()));
  const auto change_spec = [&](std::string_view spec) {
    store.merge(address_of(kinds::vpa, "web"), fmt::format(R"({{"spec": {{{}}}}})", spec));
  };
  const auto saves_in_an_hour = [&] {
    forget_calls();
    run_for(1h);
    return writes_to(kinds::checkpoint).size();
  };
  change_spec(R"("resourcePolicy": {"containerPolicies":
      [{"containerName": "*", "controlledResources": ["memory"]}]})");
  auto& plumb = start();
  workloads.oom_kill(await_trial_pod(web));
  EXPECT_LT(saves_in_an_hour(), 70);
  change_spec(R"("updatePolicy": {"updateMode": "Off"})");
  EXPECT_LT(saves_in_an_hour(), 70);
  skip(plumb, 24h);
  EXPECT_LT(saves_in_an_hour(), 70);
  EXPECT_EQ(reason_of("DecreaseRolledBack", web), "OomKill");
}

TEST_F(Decreases, ASingleReplicaThatTheWebhookLoweredIsReplacedWhenItFails) {
  const auto& web = running(oversized("Recreate", 1));
  start();
  run_for(1h);
  workloads.roll_out(web);
  workloads.kubelets().oom_kill(await_trial_pod(web), 5min);
  run_for(20s);
  EXPECT_TRUE(workloads.runs_at(web, large));
}

TEST_F(Decreases, ARollbackDoesNotFollowAVpaToAnotherWorkload) {
  const auto& web = running(oversized("InPlaceOrRecreate"));
  const auto& small = running({.name = "small", .requests = {{600}, mebibytes(700)}});
  store.erase(address_of(kinds::vpa, "small"));
  start();
  workloads.oom_kill(await_trial_pod(web));
  run_for(1min);
  store.merge(address_of(kinds::vpa, "web"), R"({"spec": {"targetRef": {"name": "small"}}})");
  run_for(5min);
  workloads.roll_out(small);
  run_for(1min);
  EXPECT_EQ(reason_of("DecreaseRolledBack", web), "");
  for (const auto* const pod : workloads.kubelets().of(small))
    EXPECT_LT(pod->requests.memory, mebibytes(1000));
}

TEST_F(Decreases, ASinglePodIsComparedWithItsPreviousDay) {
  settings.decreases = {};
  const auto& web = running(oversized("InPlaceOrRecreate", 1));
  time.every(8min, [&] { workloads.kubelets().crash(workloads.pods_of(web).front(), 10s); });
  start();
  await_trial_pod(web, 25h);
  run_for(2h);
  EXPECT_THAT(lowered(web), SizeIs(1));
  EXPECT_EQ(reason_of("DecreaseRolledBack", web), "");
}

TEST_F(Decreases, InInitialOneNewPodInTenGetsTheTrialSizeAndARollbackNamesIt) {
  auto& web = running(oversized("Initial", 2));
  start();
  run_for(1h);
  EXPECT_THAT(lowered(web), IsEmpty());
  web.replicas = 10;
  workloads.publish(web);
  const auto pod = await_trial_pod(web);
  workloads.oom_kill(pod);
  run_for(2s);
  EXPECT_THAT(condition_message(store, "web", "DecreaseRolledBack"),
              HasSubstr("Delete the pod " + pod));
  workloads.kubelets().terminate(pod);
  run_for(1min);
  EXPECT_TRUE(workloads.runs_at(web, large));
  EXPECT_EQ(referee.disruptions(), 0);
}

}  // namespace
}  // namespace plumb::model
