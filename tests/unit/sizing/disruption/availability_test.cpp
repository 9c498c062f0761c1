#include "sizing/inventory/follow_pod.hpp"
#include "tests/unit/sizing/disruption/disruption_case.hpp"

namespace plumb::sizing {
namespace {

namespace kinds = kube::kinds;
using kube::UpdateMode;
using testing::HasSubstr;

using Available = objects::DisruptionCase;

TEST_F(Available, IsWhatTheOwnerCountsAfterMinReadySeconds) {
  run(kinds::replica_set, 6, R"({"spec": {"minReadySeconds": 10}})");
  EXPECT_EQ(act(), "evict web-0, evict web-1, evict web-2");
  for (std::size_t i = 0; i < 3; ++i) {
    replace(pods[i]);
    pods[i].ready_since = now;
  }
  EXPECT_EQ(decide(), "ToleranceUsed");
  EXPECT_EQ(plan.revisit_at, now + 10s);
  now += 10s;
  EXPECT_EQ(decide(), "evict web-3, evict web-4, evict web-5");
}

TEST_F(Available, IsNotOverstatedByADaemonSetsPodOnATaintedNode) {
  run(kinds::daemon_set, 5, R"({"status": {"numberMisscheduled": 1}})");
  nodes.set(Name{"node"},
            objects::shared(kube::Node{.meta = {.key = {.name = Name{"node"}}},
                                       .allocatable = {{9000}, objects::mebibytes(9000)}}));
  group.wanted_pods = 4;
  EXPECT_EQ(act(), "evict web-0, evict web-1");
  pods.erase(pods.begin(), pods.begin() + 2);
  EXPECT_EQ(decide(), "ToleranceUsed");
}

TEST_F(Available, IsNotAwaitedByAResizeThatRestartsNothing) {
  run(kinds::replica_set, 2, R"({"spec": {"minReadySeconds": 7200}})", UpdateMode::in_place);
  EXPECT_EQ(decide(), "resize web-0, resize web-1");
  restart_on_resize();
  EXPECT_EQ(decide(), "ToleranceUsed");
}

using NotReady = objects::DisruptionCase;

TEST_F(NotReady, PodsGoOneAtATimeAfterTenMinutes) {
  run(kinds::stateful_set, 3, R"({"spec": {"podManagementPolicy": "Parallel"}})");
  for (auto& pod : pods) fail_probe(pod);
  now += 8s;
  EXPECT_EQ(decide(), "PodNotReady");
  EXPECT_EQ(plan.revisit_at, now - 8s + 10min);
  now += 10min;
  EXPECT_EQ(act(), "evict web-0");
  EXPECT_EQ(decide(), "PodNotReady") << "the cache has yet to show the eviction";
  auto evicted = pods.front();
  pods.pop_front();
  EXPECT_EQ(decide(), "PodNotReady") << "the replacement has yet to come";
  replace(evicted);
  pods.push_front(evicted);
  tracker = {};
  EXPECT_EQ(decide(), "PodNotReady") << "a new leader knows it from the pods";
  EXPECT_THAT(message(), HasSubstr("one at a time"));
  pods[0].ready_since = now;
  EXPECT_EQ(act(), "evict web-1");
  replace(pods[1]);
  now += 10min;
  EXPECT_EQ(decide(), "evict web-2") << "the last replacement may be waiting for it";
}

TEST_F(NotReady, APodThatItsOwnerDoesNotWantHidesNoEviction) {
  run(kinds::replica_set, 3);
  group.wanted_pods = 2;
  for (auto& pod : pods) fail_probe(pod);
  now += 10min;
  EXPECT_EQ(act(), "evict web-0");
  pods.pop_front();
  EXPECT_EQ(decide(), "PodNotReady") << "the replacement has yet to come";
}

TEST_F(NotReady, PodsAreResizedAtOnceUnlessThatRestartsThem) {
  run(kinds::replica_set, 3, "{}", UpdateMode::in_place_or_recreate);
  for (auto& pod : pods) fail_probe(pod);
  EXPECT_EQ(decide(), "resize web-0, resize web-1, resize web-2");
  restart_on_resize();
  EXPECT_EQ(decide(), "PodNotReady");
  now += 10min;
  EXPECT_EQ(act(), "resize web-0");
  begin_resize(pods[0], kube::ResizeState::none);
  finish_resize(pods[0]);
  pods[0].resized_at = now;
  EXPECT_EQ(decide(), "PodNotReady");
}

TEST_F(NotReady, APodThatIsReadyOnlyForMomentsHasNotRecovered) {
  run(kinds::replica_set, 2);
  replace(pods[1]);
  const auto spend = [this](Duration spell, bool is_ready) {
    auto next = pods[0];
    fail_probe(next);
    if (is_ready) next.ready_since = now;
    pods[0] = follow_pod(&pods.front(), next);
    now += spell;
  };
  spend(0s, true);
  spend(6min, false);
  spend(5s, true);
  spend(5min, false);
  EXPECT_EQ(decide(), "evict web-0");
  spend(2min, true);
  spend(5min, false);
  EXPECT_EQ(decide(), "PodNotReady");
}

TEST_F(NotReady, PodsDoNotWaitForOneThatNeverFinishesTerminating) {
  run(kinds::replica_set, 3);
  for (auto& pod : pods) fail_probe(pod);
  pods[0].meta.deleting = true;
  now += 10min;
  EXPECT_EQ(decide(), "evict web-1");
}

TEST_F(NotReady, OomVictimsAndPodsWithoutANodeWaitForNoTolerance) {
  run(kinds::replica_set, 3);
  for (auto& pod : pods) oom_kill(pod);
  EXPECT_EQ(decide(), "evict web-0, evict web-1, evict web-2");
  recommend("50m/50Mi");
  for (auto& pod : pods) pod.node = {};
  EXPECT_EQ(decide(), "evict web-0, evict web-1, evict web-2");
}

TEST_F(NotReady, APodThatHadRecoveredFromAKillIsNoVictim) {
  run(kinds::replica_set, 3);
  for (auto& pod : pods) {
    oom_kill(pod);
    pod.containers.edit()[0].is_stopped = false;
    pod.down_since = now + 20min;
  }
  now += 20min;
  EXPECT_EQ(decide(), "PodNotReady");
}

using MinReplicas = objects::DisruptionCase;

TEST_F(MinReplicas, HoldsOnlyWhatDisrupts) {
  run(kinds::replica_set, 1, "{}", UpdateMode::in_place_or_recreate);
  EXPECT_EQ(decide(), "resize web-0");
  rules.minimum_holds_all_resizes = true;
  EXPECT_EQ(decide(), "TooFewReplicas");
  rules.minimum_holds_all_resizes = false;
  restart_on_resize();
  EXPECT_EQ(decide(), "TooFewReplicas");
}

TEST_F(MinReplicas, NeverHoldsTheResizeOfAVictimThatIsDown) {
  run(kinds::replica_set, 1, "{}", UpdateMode::in_place_or_recreate);
  rules.minimum_holds_all_resizes = true;
  oom_kill(pods[0]);
  EXPECT_EQ(decide(), "resize web-0");
  restart_on_resize();
  EXPECT_EQ(decide(), "resize web-0");
  group.wanted_pods = 0;
  EXPECT_EQ(decide(), "resize web-0");
}

using SkipLabel = objects::DisruptionCase;

TEST_F(SkipLabel, HoldsEveryEvictionAndNoResize) {
  run(kinds::replica_set, 2);
  for (auto& pod : pods) pod.labels = {{"plumb.vpa/skip-webhook", ""}};
  oom_kill(pods[0]);
  EXPECT_EQ(decide(), "WebhookSkipped");
  EXPECT_THAT(message(), HasSubstr("plumb.vpa/skip-webhook"));
  vpa.spec.stated_mode = UpdateMode::in_place_or_recreate;
  EXPECT_EQ(decide(), "resize web-0");
}

}  // namespace
}  // namespace plumb::sizing
