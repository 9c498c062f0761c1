#include "tests/actors/scenarios/day_two/day_two.hpp"

namespace plumb::model {
namespace {

class Pins : public DayTwo {};
class Pauses : public DayTwo {};

INSTANTIATE_TEST_SUITE_P(, Pins, testing::Values("Recreate", "InPlaceOrRecreate"),
                         [](const auto& mode) { return mode.param; });
INSTANTIATE_TEST_SUITE_P(, Pauses, testing::Values("Recreate", "InPlaceOrRecreate"),
                         [](const auto& mode) { return mode.param; });

TEST_P(Pins, HoldRunningAndNewPodsThroughOomKillsWhileLearningGoesOn) {
  auto& web = lowered_workload();
  pin(medium, medium);
  run_for(2min);
  EXPECT_THAT(sizes_of(web), Each(medium));
  const auto disruptions = referee.disruptions();
  web.usage = Workload::steady({{1500}, mebibytes(1950)});
  workloads.oom_kill(workloads.pods_of(web).front());
  run_for(1h);
  EXPECT_GT(target().memory, medium.memory);
  EXPECT_EQ(referee.disruptions(), disruptions);
  replace_all_pods(web);
  EXPECT_THAT(sizes_of(web), Each(medium));
  EXPECT_THAT(sizes_of(web, &Pod::limits), Each(medium));
  annotate(kube::pin_annotation, nullptr);
  run_for(3min);
  for (const auto& size : sizes_of(web)) EXPECT_GT(size.memory, medium.memory);
}

TEST_P(Pins, WhenOneEndsTheSmallerSizeNeedsATrialAgain) {
  const auto& web = lowered_workload();
  pin(large, large, time.now() + 1h);
  run_for(59min);
  EXPECT_THAT(lowered(web), IsEmpty());
  run_for(20min);
  EXPECT_THAT(lowered(web), SizeIs(1));
  EXPECT_TRUE(all_are_lowered_within(web, 30min));
}

TEST_P(Pins, EndATrialAndGoBeforeAPause) {
  const auto& web = running(oversized(GetParam()));
  start();
  await_trial_pod(web);
  run_for(1min);
  pause_cluster("true");
  pin(large, large);
  run_for(2min);
  EXPECT_THAT(lowered(web), IsEmpty());
  EXPECT_THAT(causes(), ElementsAre("Usage Withdrawn"));
}

TEST_P(Pins, ALaterIncreaseOfTheTemplateWinsForAsLongAsThePinLasts) {
  auto& web = lowered_workload();
  pin(medium, medium);
  run_for(2min);
  web.requests.memory = web.limits.memory = mebibytes(6144);
  workloads.owner_of(web).release();
  run_for(5min);
  skip(processes.front(), 25h);
  run_for(10min);
  EXPECT_THAT(sizes_of(web), Each(Size{medium.cpu, mebibytes(6144)}));
  EXPECT_THAT(causes(), ElementsAre("Usage Passed", "Pin", "Template"));
}

TEST_P(Pins, ALimitAloneIsWorthAnUpdateAndNoRecommendationIsNeeded) {
  const auto& web =
      running({.replicas = 3, .mode = GetParam(), .requests = medium, .limits = large});
  refuse([](const Call& call) { return call.reads_usage(); }, refusal(503));
  const Size higher{{3000}, mebibytes(6144)};
  pin(medium, higher);
  start();
  run_for(3min);
  EXPECT_THAT(sizes_of(web), Each(medium));
  EXPECT_THAT(sizes_of(web, &Pod::limits), Each(higher));
  EXPECT_EQ(referee.disruptions(), 3);
}

TEST_P(Pins, GoBeforeMaxAllowedAndThenCostNoWrites) {
  const auto& web = running({.mode = GetParam()});
  store.merge(address_of(kinds::vpa, "web"), R"({"spec": {"resourcePolicy": {"containerPolicies":
      [{"containerName": "*", "maxAllowed": {"cpu": "1", "memory": "1Gi"}}]}}})");
  start();
  run_for(5min);
  pin(large, {});
  run_for(5min);
  EXPECT_THAT(sizes_of(web), Each(large));
  forget_calls();
  run_for(10min);
  EXPECT_LE(writes_to(kinds::checkpoint).size(), 11) << "one for each read of usage";
}

TEST_P(Pins, AnEarlierIncreaseEndsAfterADayEvenIfThePinHasNoTime) {
  auto& web = lowered_workload();
  web.requests.memory = web.limits.memory = mebibytes(6144);
  workloads.owner_of(web).release();
  run_for(5min);
  annotate(kube::pin_annotation, R"({"containers": {"app": {"requests": {"memory": "2Gi"}}}})");
  run_for(5min);
  EXPECT_EQ(sizes_of(web).front().memory, mebibytes(6144));
  skip(processes.front(), 24h);
  run_for(10min);
  for (const auto& size : sizes_of(web, &Pod::limits)) EXPECT_EQ(size.memory, medium.memory);
}

TEST_P(Pins, OneThatIsHeldIsWhatTheRemedyNames) {
  store.put(address_of(kinds::quota, "team"), Document::parse(R"({
      "spec": {"hard": {"requests.cpu": "4"}},
      "status": {"hard": {"requests.cpu": "4"}, "used": {"requests.cpu": "4"}}})"));
  const auto& web = running({.mode = GetParam(), .requests = medium, .limits = medium});
  pin(large, large);
  start();
  run_for(3min);
  ASSERT_EQ(reason_of("UpdateHeld", web), "ResourceQuota");
  EXPECT_THAT(store.find(address_of(kinds::vpa, "web"))->text,
              testing::HasSubstr("raise the quota, or pin a smaller size"));
}

TEST_P(Pins, OneThatCannotBeReadPausesTheVpa) {
  const auto& web = running({.mode = GetParam()});
  annotate(kube::pin_annotation, "2Gi");
  start();
  run_for(10min);
  EXPECT_EQ(referee.disruptions(), 0);
  EXPECT_EQ(reason_of("UpdateHeld", web), "Paused");
}

TEST_P(Pauses, NewPodsGetTheSizeInForceWhileTheTargetMoves) {
  auto& web = lowered_workload();
  const auto before = sizes_of(web);
  const auto disruptions = referee.disruptions();
  pause_cluster("true");
  web.usage = Workload::steady({{580}, mebibytes(900)});
  run_for(1h);
  ASSERT_GT(target().memory, mebibytes(900));
  workloads.kubelets().terminate(workloads.pods_of(web).front());
  run_for(1min);
  EXPECT_EQ(sizes_of(web), before);
  replace_all_pods(web);
  EXPECT_EQ(sizes_of(web), before) << "also when no pod is left to show it";
  EXPECT_EQ(referee.disruptions(), disruptions);
  EXPECT_EQ(reason_of("UpdateHeld", web), "Paused");
  pause_cluster(nullptr);
  run_for(3min);
  for (const auto& size : sizes_of(web)) EXPECT_GT(size.memory, mebibytes(900));
}

TEST_P(Pauses, OneOfTheClusterCoversALaterNamespaceAndEndsOnTime) {
  pause_cluster(kube::encode_pause_value(time.now() + 20min));
  auto& plumb = start();
  run_for(1min);
  const auto& later = running({.name = "later", .mode = GetParam(), .ns = "later"});
  run_for(10min);
  replace_all_pods(later);
  EXPECT_THAT(sizes_of(later), Each(later.requests));
  const actors::Metrics::Labels whole{
      {"scope", "cluster"}, {"vpa_namespace", ""}, {"vpa_name", ""}};
  EXPECT_EQ(plumb.metrics()(metric::paused, whole).Value(), 1);
  EXPECT_EQ(referee.disruptions(), 0);
  ASSERT_TRUE(run_until([&] { return referee.disruptions() > 0; }, 10min));
  EXPECT_GE(time.elapsed(), 20min);
  EXPECT_LT(time.elapsed(), 20min + 5s);
  run_for(1min);
  EXPECT_EQ(plumb.metrics()(metric::paused, whole).Value(), 0);
}

TEST_P(Pauses, OneOfTheClusterReachesAnInstallationThatIsConfinedToANamespace) {
  settings.scope.only_namespace = Name{"shop"};
  pause_cluster("true");
  const auto& web = running({.mode = GetParam()});
  start();
  run_for(10min);
  EXPECT_EQ(reason_of("UpdateHeld", web), "Paused");
  pause_cluster(nullptr);
  EXPECT_TRUE(run_until([&] { return referee.disruptions() > 0; }, 5s));
}

TEST_P(Pauses, OneInTheMiddleOfARollOutStopsItAndCausesNoBackOff) {
  const auto& web = running({.replicas = 6, .mode = GetParam()});
  start();
  ASSERT_TRUE(run_until([&] { return referee.disruptions() > 0; }, 5min));
  annotate(kube::pause_keys.paused, "true");
  run_for(1s);
  const auto disruptions = referee.disruptions();
  run_for(10min);
  EXPECT_EQ(referee.disruptions(), disruptions);
  EXPECT_LT(disruptions, 6);
  EXPECT_EQ(reason_of("EvictionBackoff", web), "");
}

TEST_P(Pauses, GoBeforeARollbackAndAnOomKillShowsInAMetric) {
  const auto& web = running(oversized(GetParam()));
  auto& plumb = start();
  const auto pod = await_trial_pod(web);
  annotate(kube::pause_keys.paused, "true");
  run_for(1s);
  workloads.oom_kill(pod);
  run_for(2min);
  EXPECT_THAT(lowered(web), ElementsAre(pod));
  EXPECT_EQ(
      plumb.metrics()(metric::killed_while_paused, {{"vpa_namespace", "shop"}, {"vpa_name", "web"}})
          .Value(),
      1);
  annotate(kube::pause_keys.paused, nullptr);
  run_for(10s);
  EXPECT_THAT(lowered(web), IsEmpty());
}

}  // namespace
}  // namespace plumb::model
