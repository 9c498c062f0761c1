#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

/// The holds that take too long for a real cluster, and the rate limit under changing leaders.
class Disruptions : public Cluster {
 protected:
  /// Its VPA has a recommendation, and is `Off`.
  Workload& watched(const Workload& workload) {
    auto& deployed = workloads.deploy(workload);
    run_for(1min);
    start();
    run_for(3min);
    return deployed;
  }

  void allow_evictions() {
    store.merge(address_of(kinds::vpa, "web"),
                R"({"spec":{"updatePolicy":{"updateMode":"Recreate"}}})");
  }

  int evictions_within(Duration span) {
    const int before = referee.disruptions();
    run_for(span);
    return referee.disruptions() - before;
  }

  std::ptrdiff_t sized_pods(const Workload& workload) const {
    return std::ranges::count_if(workloads.kubelets().of(workload), [](const Pod* pod) {
      return pod->is_available() && pod->requests.cpu == settled_cpu;
    });
  }
};

TEST_F(Disruptions, StarvedPodsAreHelpedAfterTenMinutesOneAtATime) {
  auto& web = watched({.replicas = 4});
  web.start_time = 1min;
  for (const auto& pod : workloads.pods_of(web)) workloads.kubelets().fail_probe(pod, 24h);
  allow_evictions();
  EXPECT_EQ(evictions_within(10min - 2s), 0);
  EXPECT_EQ(evictions_within(30s), 1);
  run_for(4min);
  EXPECT_EQ(sized_pods(web), 4);
}

TEST_F(Disruptions, TheStarvedFirstMemberOfAnOrderedSetIsHelpedFirst) {
  const auto& web = watched({.replicas = 3, .kind = &kinds::stateful_set, .is_ordered = true});
  for (const auto& pod : workloads.pods_of(web)) workloads.kubelets().fail_probe(pod, 24h);
  allow_evictions();
  run_for(12min);
  EXPECT_EQ(sized_pods(web), 3);
}

TEST_F(Disruptions, TheOldPodsOfAHaltedDeploymentAreSizedAfterTenMinutes) {
  const auto& web = watched({.replicas = 6});
  workloads.owner_of(web).release(true);
  run_for(5s);
  allow_evictions();
  EXPECT_EQ(evictions_within(10min - 10s), 0);
  run_for(2min);
  EXPECT_EQ(sized_pods(web), 5);
}

TEST_F(Disruptions, TheHealthyMembersOfAHaltedStatefulSetAreNeverEvicted) {
  const auto& web = watched({.replicas = 4, .kind = &kinds::stateful_set});
  workloads.owner_of(web).release(true);
  run_for(5s);
  allow_evictions();
  run_for(25min);
  EXPECT_EQ(workloads.available(web), 3);
  EXPECT_EQ(sized_pods(web), 0);
}

TEST_F(Disruptions, BothSidesOfAPartitionAreSizedOnceTheCanaryIsTenMinutesOld) {
  const auto& web = watched({.replicas = 4, .kind = &kinds::stateful_set, .partition = 3});
  workloads.owner_of(web).release();
  run_for(10s);
  allow_evictions();
  EXPECT_EQ(evictions_within(10min - 10s), 0);
  run_for(12min);
  EXPECT_EQ(sized_pods(web), 4);
}

TEST_F(Disruptions, AVictimThatIsDownWaitsForNeitherTheToleranceNorARelease) {
  const auto& web = watched({.replicas = 4, .start_time = 40s});
  workloads.owner_of(web).release();
  run_for(5s);
  const auto pods = workloads.kubelets().of(web);
  for (const auto* pod : pods) {
    if (pod->is_available()) workloads.kubelets().oom_kill(pod->name, 1h);
  }
  allow_evictions();
  EXPECT_EQ(evictions_within(5s), 3);
}

TEST_F(Disruptions, ADaemonOnATaintedNodeDoesNotWidenTheTolerance) {
  const auto& web = watched({.replicas = 5, .kind = &kinds::daemon_set, .own_nodes = 5});
  workloads.nodes().set(web, 0, Nodes::State::tainted);
  run_for(1s);
  allow_evictions();
  EXPECT_EQ(evictions_within(4s), 2);
  run_for(1min);
  EXPECT_EQ(sized_pods(web), 4);
}

/// The parameter is how far Plumb's clock is ahead of the cluster's.
class UnreadableBudgets : public Disruptions, public testing::WithParamInterface<int> {};

INSTANTIATE_TEST_SUITE_P(, UnreadableBudgets, testing::Values(-5, 0, 5));

TEST_P(UnreadableBudgets, AreObeyedByRestartsWhateverTheClock) {
  refuse([](const Call& call) { return call.concerns(kinds::disruption_budget); }, refusal(403));
  const auto& web = running(
      {.replicas = 5, .mode = "InPlaceOrRecreate", .restarts_on_resize = true, .min_available = 4});
  start({.clock_skew = std::chrono::seconds{GetParam()}});
  EXPECT_TRUE(run_until([&] { return sized_pods(web) == 5; }, 10min));
}

TEST_F(Disruptions, FiveHandoversBringNoFreshBurst) {
  settings.updater->actions_per_second = 0.5;
  settings.updater->burst = 10;
  run_fleet(40, {.mode = "Recreate"});
  start_warm();
  ASSERT_TRUE(run_until([&] { return referee.disruptions() > 0; }, 3min));
  for (int handover = 0; handover < 5; ++handover) {
    auto* const old = leader();
    start_warm();
    old->terminate();
    run_for(3s);
    ASSERT_NE(leader(), nullptr);
    ASSERT_NE(leader(), old);
  }
  EXPECT_LE(referee.disruptions(), 10 + 10);
  EXPECT_GE(evictions_within(1min), 29);
}

}  // namespace
}  // namespace plumb::model
