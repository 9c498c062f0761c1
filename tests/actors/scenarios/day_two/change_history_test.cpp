#include "tests/actors/scenarios/day_two/day_two.hpp"

namespace plumb::model {
namespace {

class Changes : public DayTwo {};
class Forgetting : public DayTwo {};

INSTANTIATE_TEST_SUITE_P(, Changes, testing::Values("Recreate", "InPlaceOrRecreate"),
                         [](const auto& mode) { return mode.param; });
INSTANTIATE_TEST_SUITE_P(, Forgetting, testing::Values("InPlaceOrRecreate"),
                         [](const auto& mode) { return mode.param; });

TEST_P(Changes, ATrialAndItsRollOutAreOneThroughFailovers) {
  elect_leaders();
  const auto& web = running(oversized(GetParam(), 12));
  auto& first = start_warm();
  start_warm();
  run_for(learning_takes + 5min);
  EXPECT_THAT(causes(), ElementsAre("Usage Running"));
  first.kill();
  ASSERT_TRUE(run_until([&] { return lowered(web).size() > 4; }, 1h));
  leader()->kill();
  start_warm();
  ASSERT_TRUE(all_are_lowered_within(web, 10min));
  replace_all_pods(web);
  ASSERT_THAT(causes(), ElementsAre("Usage Passed"));
  EXPECT_EQ(requests_in(changes()[0].before), large);
  EXPECT_EQ(requests_in(changes()[0].after).memory, sizes_of(web).front().memory);
}

TEST_P(Changes, AFailedTrialIsOneWithItsEvidence) {
  const auto& web = running(oversized(GetParam()));
  start();
  const auto pod = await_trial_pod(web);
  workloads.oom_kill(pod);
  run_for(10min);
  ASSERT_THAT(causes(), ElementsAre("Usage Failed"));
  EXPECT_THAT(changes()[0].detail, testing::HasSubstr(pod + " was OOM-killed"));
}

TEST_P(Changes, EachHasItsCauseAndBeginsWhereTheLastEnded) {
  const auto& web = lowered_workload();
  workloads.oom_kill(workloads.pods_of(web).front());
  run_for(5min);
  pin(medium, medium);
  run_for(5min);
  ASSERT_THAT(causes(), ElementsAre("Usage Passed", "Rollback", "Pin"));
  const auto all = changes();
  EXPECT_EQ(all[1].before, all[0].after);
  EXPECT_EQ(all[2].before, all[1].after);
  EXPECT_EQ(requests_in(all[2].after), medium);
  EXPECT_EQ(all[2].detail, "by oncall");
}

TEST_P(Changes, AnIncreaseAndAnOomKillAreOneEach) {
  const Size small{{100}, mebibytes(750)};
  const auto& web =
      running({.replicas = 6, .mode = GetParam(), .requests = small, .limits = small});
  start();
  run_for(20min);
  workloads.oom_kill(workloads.pods_of(web).front());
  run_for(20min);
  EXPECT_THAT(causes(), ElementsAre("Usage", "OomKill"));
}

TEST_P(Changes, OnePodThatTheWebhookHasMissedIsNone) {
  auto& web = running({.replicas = 4, .mode = GetParam()});
  start();
  run_for(20min);
  const auto size = sizes_of(web).front();
  web.resets_requests = true;
  workloads.kubelets().terminate(workloads.pods_of(web).front());
  ASSERT_TRUE(run_until([&] { return std::ranges::count(sizes_of(web), web.requests) > 0; }, 1min));
  web.resets_requests = false;
  run_for(10min);
  pin(large, {});
  run_for(5min);
  ASSERT_THAT(causes(), ElementsAre("Usage", "Pin"));
  EXPECT_EQ(requests_in(changes().back().before), size);
}

TEST_P(Changes, AMovingTargetAloneIsNone) {
  auto& web = running({.mode = "Initial"});
  start();
  run_for(10min);
  web.usage = Workload::steady({{1500}, mebibytes(2000)});
  run_for(1h);
  EXPECT_THAT(causes(), IsEmpty());
  replace_all_pods(web);
  EXPECT_THAT(causes(), ElementsAre("Usage"));
}

TEST_P(Changes, TheLast32AreKeptAlsoAfterDaysInModeOff) {
  running(oversized(GetParam(), 2));
  auto& plumb = start();
  for (int round = 0; round < 40; ++round) {
    const auto size = round % 2 == 0 ? medium : large;
    pin(size, size);
    run_for(2min);
  }
  store.merge(address_of(kinds::vpa, "web"), R"({"spec":{"updatePolicy":{"updateMode":"Off"}}})");
  run_for(1min);
  skip(plumb, 48h);
  run_for(1h);
  ASSERT_THAT(changes(), SizeIs(32));
  EXPECT_EQ(changes().front().number, 9);
}

TEST_P(Changes, ATemplateWithin5PercentAboveTheSizeIsNoIncrease) {
  auto& web = running({.replicas = 3, .mode = GetParam()});
  start();
  run_for(1h);
  const auto size = sizes_of(web).front();
  const auto disruptions = referee.disruptions();
  web.requests = {{size.cpu.value * 104 / 100}, {size.memory.value * 104 / 100}};
  workloads.owner_of(web).release();
  run_for(1h);
  EXPECT_THAT(sizes_of(web), Each(size));
  EXPECT_EQ(referee.disruptions(), disruptions);
  EXPECT_THAT(causes(), ElementsAre("Usage"));
}

TEST_P(Forgetting, DropsALeakAndItsOomKillForEveryLeaderAndLowersNothingAtOnce) {
  elect_leaders();
  auto leaky = oversized(GetParam());
  leaky.usage = Workload::steady({{500}, mebibytes(3400)});
  auto& web = running(leaky);
  auto& first = start_warm();
  start_warm();
  workloads.oom_kill(workloads.pods_of(web).front());
  run_for(50min);
  web.usage = Workload::steady({{500}, mebibytes(600)});
  run_for(10min);
  ASSERT_GT(target().memory, mebibytes(4096));
  const auto sizes = sizes_of(web);
  const auto logged = changes();

  const auto asked = time.now();
  annotate(kube::forget_annotation, kube::format_time(asked));
  run_for(3min);
  EXPECT_LT(target().memory, mebibytes(800));
  EXPECT_EQ(reason_of("LowConfidence", web), "Learning");
  first.kill();
  run_for(5min);
  EXPECT_LT(target().memory, mebibytes(800));
  EXPECT_EQ(sizes_of(web), sizes);
  EXPECT_EQ(changes(), logged);
  const auto all_have_less = [&] {
    return std::ranges::all_of(sizes_of(web, &Pod::limits),
                               [](const Size& one) { return one.memory < mebibytes(1000); });
  };
  EXPECT_TRUE(run_until(all_have_less, 1h));
  EXPECT_GE(saved().first_sample, asked - 1s);
}

TEST_P(Forgetting, WorksWhileNoLeaderRunsAndWaitsForItsTime) {
  auto& web = running({.usage = Workload::steady({{500}, mebibytes(3000)})});
  auto& first = start();
  run_for(30min);
  first.kill();
  web.usage = Workload::steady({{500}, mebibytes(600)});
  run_for(2min);
  annotate(kube::forget_annotation, kube::format_time(time.now()));
  start();
  run_for(5min);
  EXPECT_LT(target().memory, mebibytes(800));

  web.usage = Workload::steady({{500}, mebibytes(200)});
  annotate(kube::forget_annotation, kube::format_time(time.now() + 10min));
  run_for(9min);
  EXPECT_GT(target().memory, mebibytes(600));
  run_for(4min);
  EXPECT_LT(target().memory, mebibytes(300));
}

}  // namespace
}  // namespace plumb::model
