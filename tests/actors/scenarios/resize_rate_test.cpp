#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

/// The updater has the defaults of `plumb run`.
class ResizeRates : public Cluster {
 protected:
  ResizeRates() {
    settings.updater->actions_per_second = 0.5;
    settings.updater->burst = 1;
    settings.updater->scales_resizes_with_nodes = true;
    settings.updater->limits_resizes_per_node = true;
  }

  std::size_t updates() const {
    return calls([](const Audited& call) { return call.is_disruption() && call.status / 100 == 2; })
        .size();
  }

  /// In the 10 s after the first, of 100 pods.
  std::size_t updates_on(int nodes, Workload workload) {
    workload.replicas = 100;
    workload.start_time = 1s;
    workload.own_nodes = nodes;
    running(workload);
    start();
    EXPECT_TRUE(run_until([&] { return updates() > 0; }, 3min));
    run_for(10s);
    return updates() - 1;
  }

  static auto about(std::size_t count) {
    return testing::AllOf(testing::Ge(count - 1), testing::Le(count + 1));
  }

  const Workload in_place{.mode = "InPlaceOrRecreate"};
};

TEST_F(ResizeRates, GrowWithTheNodes) { EXPECT_THAT(updates_on(119, in_place), about(40)); }

TEST_F(ResizeRates, AreNeverBelowThatOfEvictions) {
  EXPECT_THAT(updates_on(2, in_place), about(5));
}

TEST_F(ResizeRates, DoNotApplyToEvictions) {
  EXPECT_THAT(updates_on(119, {.mode = "Recreate"}), about(5));
}

TEST_F(ResizeRates, DoNotApplyToResizesThatRestartAContainer) {
  EXPECT_THAT(updates_on(119, {.mode = "InPlaceOrRecreate", .restarts_on_resize = true}), about(5));
}

TEST_F(ResizeRates, KeepToALimitThatIsGiven) {
  settings.updater->scales_resizes_with_nodes = false;
  EXPECT_THAT(updates_on(119, in_place), about(5));
}

TEST_F(ResizeRates, LeaveFewTimersBehindHoweverManyPodsHadEvents) {
  updates_on(2, in_place);
  std::size_t most = 0;
  const auto count_timers = [&] {
    most = std::max(most, leader()->pending_timers());
    return false;
  };
  EXPECT_FALSE(run_until(count_timers, 15min));
  EXPECT_EQ(updates(), 100);
  EXPECT_LT(most, 100);
}

TEST_F(ResizeRates, AnOomKillOfAPodThatAwaitsItsTurnWaitsOnlyUntilTheCacheHasTheNewTarget) {
  const Size start_size{{100}, mebibytes(1000)};
  Workload workload{.replicas = 100, .mode = "InPlaceOrRecreate", .requests = start_size};
  workload.own_nodes = 299;
  const auto& web = running(workload);
  start().link().weather.watch_lag["verticalpodautoscalers"] = 100ms;
  ASSERT_TRUE(run_until([&] { return updates() > 0; }, 3min));
  const auto pod = workloads.pods_of(web).back();
  ASSERT_EQ(workloads.pods().at(pod).requests, start_size);
  const auto target_before = target();
  workloads.oom_kill(pod);
  run_for(400ms);
  EXPECT_GT(target().memory, target_before.memory);
  EXPECT_EQ(workloads.pods().at(pod).requests.memory, target().memory);
}

TEST_F(ResizeRates, GiveANodeThreeAtOnceWhoeverLeadsButAnOomKillNeedsNoPlace) {
  run_fleet(10, {.replicas = 1, .mode = "InPlaceOrRecreate", .start_time = 3min});
  auto& first = start_warm();
  start_warm();
  ASSERT_TRUE(run_until([&] { return updates() > 0; }, 3min));
  run_for(30s);
  EXPECT_EQ(updates(), 3);
  first.kill();
  run_for(1min);
  EXPECT_EQ(updates(), 3);

  const auto waiting = std::ranges::find_if(workloads.pods(), [&](const auto& pod) {
    const auto vpa = workload_of(*store.find(address_of(kinds::pod, pod.first)));
    return condition_message(store, vpa, "UpdateHeld").starts_with("node node is still applying");
  });
  ASSERT_NE(waiting, workloads.pods().end());
  workloads.oom_kill(waiting->first);
  EXPECT_TRUE(run_until([&] { return updates() == 4; }, 2s));
  EXPECT_TRUE(run_until([&] { return updates() == 10; }, 9min));
}

}  // namespace
}  // namespace plumb::model
