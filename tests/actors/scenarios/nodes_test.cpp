#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

/// The scheduler takes pods at their first size, and refuses them at the target.
class FullNodes : public Cluster {
 protected:
  void SetUp() override { settings.updater->rules.min_replicas = 1; }

  Workload& deploy_refused(int replicas) {
    return running({.replicas = replicas, .mode = "Recreate", .most_cpu_scheduled = Amount{100}});
  }

  void add_node(std::string_view cpu) {
    Document node;
    node["status"]["allocatable"] = {{"cpu", cpu}, {"memory", "64Gi"}};
    store.put(address_of(kinds::node, "node", ""), node);
    // The cap would make the target fit.
    settings.recommender->rules.caps_to_nodes = false;
  }

  void add_cluster_autoscaler() {
    store.put(address_of(kinds::config_map, "cluster-autoscaler-status", "kube-system"), {});
  }

  bool has_available(const Workload& workload, int pods, Duration within) {
    return run_until([&] { return workloads.available(workload) == pods; }, within);
  }

  std::string hold() const { return condition_message(store, "web", "UpdateHeld"); }
};

TEST_F(FullNodes, HoldAnEvictionUntilNodesAreAddedOnDemand) {
  add_node("150m");
  const auto& web = running({.replicas = 1, .mode = "Recreate"});
  start();
  run_for(20min);
  EXPECT_EQ(referee.disruptions(), 0);
  EXPECT_THAT(hold(), testing::HasSubstr("no node has room"));
  add_cluster_autoscaler();
  EXPECT_TRUE(run_until([&] { return workloads.runs_at(web, target()); }, 1min));
}

TEST_F(FullNodes, MakeAReplacementGiveWayAfterTenMinutesWhoeverLeads) {
  auto& web = deploy_refused(2);
  auto& first = start_warm();
  ASSERT_TRUE(has_available(web, 1, 3min));
  run_for(1min);
  first.kill();
  start();
  EXPECT_FALSE(has_available(web, 2, 530s));
  ASSERT_TRUE(has_available(web, 2, 30s));
  EXPECT_TRUE(workloads.runs_at(web, web.requests));
  run_for(20s);
  EXPECT_THAT(hold(), testing::HasSubstr("a pod at the new size could not be scheduled"));

  web.most_cpu_scheduled.reset();
  EXPECT_TRUE(run_until([&] { return workloads.runs_at(web, target()); }, 3min));
  run_for(1min);
  EXPECT_EQ(condition_message(store, "web", "PreviousSizeInUse"), "");
}

TEST_F(FullNodes, HaveTheNewSizeTriedOnOnePodAfterEverLongerPauses) {
  const auto& web = deploy_refused(4);
  start();
  ASSERT_TRUE(has_available(web, 2, 3min));
  ASSERT_TRUE(has_available(web, 4, 11min));
  for (const Duration pause : {1min, 2min, 4min, 8min}) {
    EXPECT_FALSE(has_available(web, 3, pause - 10s));
    ASSERT_TRUE(has_available(web, 3, 80s));
    EXPECT_FALSE(has_available(web, 2, 9min));
    ASSERT_TRUE(has_available(web, 4, 2min));
  }
}

TEST_F(FullNodes, CostALonePodOneOutageAtMost) {
  add_node("150m");
  add_cluster_autoscaler();
  const auto& web = deploy_refused(1);
  start();
  ASSERT_TRUE(has_available(web, 0, 3min));
  ASSERT_TRUE(has_available(web, 1, 11min));
  EXPECT_FALSE(has_available(web, 0, 2h));
  EXPECT_THAT(hold(), testing::HasSubstr("no node has room"));
}

TEST_F(Cluster, APodThatIsKilledAtAnySizeGetsFiveRaisesAndThenOneAnHour) {
  refuse(&Call::reads_usage, refusal(503));
  const auto& web = running({.mode = "InPlaceOrRecreate"});
  auto& first = start_warm();
  start_warm();
  const auto raises_within = [&](Duration span) {
    int raises = 0;
    for (const auto end = time.now() + span; time.now() < end;) {
      const auto before = target().memory;
      workloads.oom_kill(workloads.pods_of(web).front());
      run_for(30s);
      raises += target().memory > before ? 1 : 0;
    }
    return raises;
  };
  EXPECT_EQ(raises_within(30min), 5);
  EXPECT_THAT(condition_message(store, "web", "OomRaisesLimited"), testing::HasSubstr("an hour"));
  first.kill();
  EXPECT_EQ(raises_within(3h), 3);
}

}  // namespace
}  // namespace plumb::model
