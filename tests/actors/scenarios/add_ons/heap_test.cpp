#include "tests/actors/scenarios/add_ons/add_on.hpp"

namespace plumb::model {
namespace {

/// The process takes its heap from the memory limit when it starts.
class HeapFromLimit : public AddOn {
 protected:
  Workload& run_in(const std::string& mode, std::string_view more = "") {
    settings.gates.in_place = true;
    auto workload = stand_in(mode);
    workload.reads_memory_limit = true;
    auto& deployed =
        run_with(fmt::format("app: {{memory: {{base: 512Mi, perNode: 16Mi{}}}}}", more), workload);
    start();
    run_for(5min);
    return deployed;
  }

  /// Those of the running pods.
  std::set<Amount> limits_read(const Workload& workload) const {
    std::set<Amount> all;
    for (const auto& name : workloads.pods_of(workload)) all.insert(first_limits.at(name));
    return all;
  }
};

TEST_F(HeapFromLimit, APodIsRaisedInPlaceAndThenReplacedOnceForEachStride) {
  const auto& web = run_in("InPlaceOrRecreate");
  have_nodes(40);
  run_for(5min);
  EXPECT_EQ(limits(), all_at(mebibytes(1152)));
  EXPECT_EQ(evictions(), 0U);

  have_nodes(120);
  ASSERT_TRUE(run_until([&] { return limits().first == mebibytes(2432); }, 4s));
  EXPECT_EQ(evictions(), 0U);
  run_for(5min);
  EXPECT_EQ(limits_read(web), std::set{mebibytes(2432)});
  EXPECT_EQ(evictions(), 2U);
  EXPECT_EQ(kills, 0);
}

TEST_F(HeapFromLimit, ASurgeEndsWithinAStrideAndTheWayBackNeverCutsARunningHeap) {
  const auto& web = run_in("InPlaceOrRecreate");
  grow_to(500);
  run_for(5min);
  EXPECT_GT(*limits_read(web).begin(), mebibytes(8512 * 4 / 5));
  EXPECT_LE(evictions(), 2 * 10U);
  have_nodes(10);
  const auto is_cut = [&](const auto& one) {
    const auto first = first_limits.find(one.first);
    return first != first_limits.end() && one.second.limits.memory < first->second;
  };
  EXPECT_FALSE(run_until([&] { return std::ranges::any_of(workloads.pods(), is_cut); }, 20min));
  EXPECT_EQ(limits_read(web), std::set{stated.memory});
  EXPECT_EQ(kills, 0);
}

TEST_F(HeapFromLimit, AHeldEvictionDelaysNoRaise) {
  auto& web = run_in("InPlaceOrRecreate");
  web.min_available = 2;
  workloads.publish(web);
  for (const auto count : {100, 200, 400}) {
    have_nodes(count);
    EXPECT_TRUE(run_until([&] { return limits().first >= mebibytes(512 + 16 * count); }, 4s));
    run_for(2min);
    EXPECT_EQ(reason_of("UpdateHeld", web), "PodDisruptionBudget");
  }
  EXPECT_EQ(evictions(), 0U);
}

TEST_F(HeapFromLimit, AReplacementThatIsSlowToStartDelaysNoRaise) {
  auto& web = run_in("InPlaceOrRecreate");
  have_nodes(100);
  ASSERT_TRUE(run_until([&] { return evictions() == 1; }, 1min));
  web.start_time = 10min;
  run_for(1min);
  have_nodes(200);
  EXPECT_TRUE(run_until([&] { return limits().second == mebibytes(3712); }, 4s));
}

TEST_F(HeapFromLimit, InModeInPlaceTheStatusSaysThatThePodAwaitsARestart) {
  const auto& web = run_in("InPlace");
  have_nodes(100);
  run_for(1min);
  EXPECT_EQ(limits(), all_at(mebibytes(2112)));
  EXPECT_EQ(reason_of("UpdateHeld", web), "AwaitingRestart");
  for (const auto& name : workloads.pods_of(web)) workloads.kubelets().crash(name, 1s);
  run_for(1min);
  EXPECT_EQ(reason_of("UpdateHeld", web), "");

  have_nodes(10);
  run_for(20min);
  EXPECT_EQ(limits(), all_at(mebibytes(2112)));
  EXPECT_THAT(condition_message(store, "web", "UpdateHeld"),
              testing::HasSubstr("limit of 2112Mi, and would now start with 1Gi"));
  EXPECT_EQ(evictions(), 0U);
}

TEST_F(HeapFromLimit, AProvenSizeBelowTheTemplateCausesNoEvictionLoop) {
  const auto& web = run_in("InPlaceOrRecreate", ", mode: only");
  annotate("app: {memory: {base: 512Mi, perNode: 16Mi}}");
  grow_to(100);
  run_for(5min);
  have_nodes(10);
  run_for(20min);
  forget_calls();
  run_for(1h);
  EXPECT_EQ(evictions(), 0U);
  EXPECT_EQ(limits_read(web), std::set{stated.memory});
}

TEST_F(HeapFromLimit, AHeapThatFillsItsLimitIsRaisedOnceForAKillAndGivenBackAfterASurge) {
  auto& web = run_in("InPlaceOrRecreate");
  web.usage = [&](int replica, Duration) {
    const auto pods = workloads.kubelets().of(web);
    const auto pod = std::ranges::find(pods, replica, &Pod::replica);
    return Size{{100}, {(*pod)->limits.memory.value / 10 * 9}};
  };
  workloads.oom_kill(workloads.pods_of(web).front());
  for (int rollout = 0; rollout < 3; ++rollout) {
    run_for(10min);
    EXPECT_EQ(limits(), all_at(mebibytes(1536)));
    workloads.roll_out(web);
  }
  grow_to(500);
  run_for(10min);
  have_nodes(10);
  run_for(30min);
  EXPECT_EQ(limits(), all_at(mebibytes(1536)));
}

TEST_F(HeapFromLimit, AKillInASurgeIsGivenBackWithIt) {
  const auto& web = run_in("InPlaceOrRecreate");
  grow_to(500);
  run_for(10min);
  workloads.oom_kill(workloads.pods_of(web).front());
  run_for(10min);
  EXPECT_GT(limits().second, mebibytes(12'000));
  have_nodes(10);
  run_for(30min);
  EXPECT_EQ(limits(), all_at(stated.memory));
}

TEST_F(HeapFromLimit, AnEvictionThatIsHeldForDaysStillGivesBackAndABadRuleCutsNoHeap) {
  auto& web = run_in("InPlaceOrRecreate");
  have_nodes(100);
  run_for(5min);
  web.min_available = 2;
  workloads.publish(web);
  have_nodes(10);
  run_for(20min);
  annotate("ap: {memory: {base: 512Mi, perNode: 16Mi}}");
  run_for(5min);
  EXPECT_EQ(limits(), all_at(mebibytes(2112)));
  annotate("app: {memory: {base: 512Mi, perNode: 16Mi}}");
  skip(processes.back(), 48h);
  run_for(5min);
  web.min_available = 1;
  workloads.publish(web);
  run_for(10min);
  EXPECT_EQ(limits_read(web), std::set{stated.memory});
}

TEST_F(HeapFromLimit, ARuleInModeOnlyLowersTheLimitByReplacingThePod) {
  const auto& web = run_in("InPlaceOrRecreate", ", mode: only");
  EXPECT_EQ(limits_read(web), std::set{mebibytes(672)});
  EXPECT_EQ(evictions(), 2U);
}

}  // namespace
}  // namespace plumb::model
