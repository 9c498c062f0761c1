// Limit rules and windows, from the annotation to the pods.

#include "tests/actors/scenarios/decreases/decreases.hpp"

namespace plumb::model {
namespace {

class RulesOnAVpa : public Decreases, public testing::WithParamInterface<const char*> {
 protected:
  void annotate(const std::string& name, const std::string& value) {
    Document change;
    change["metadata"]["annotations"]["plumb.vpa/" + name] = value;
    store.merge(address_of(kinds::vpa, "web"), change.dump());
  }

  /// A daily window. Both times count from now.
  void set_window(Duration opens, Duration closes) {
    const auto clock = [&](Duration from_now) {
      return kube::format_time(time.now() + from_now).substr(11, 5);
    };
    annotate("decrease-windows", fmt::format("{}-{} UTC", clock(opens), clock(closes)));
  }

  std::ptrdiff_t count_pods(const Workload& workload, const std::function<bool(const Pod&)>& is) {
    return std::ranges::count_if(workloads.pods_of(workload),
                                 [&](const auto& name) { return is(workloads.pods().at(name)); });
  }

  /// Its requests are its target already.
  const Workload& running_at_target(Size limits = {}) {
    const Size target{settled_cpu, mebibytes(729)};
    const auto& web =
        running({.replicas = 4, .mode = GetParam(), .requests = target, .limits = limits});
    annotate("round-memory", "true");
    return web;
  }

  static bool has_memory_limit(const Pod& pod) { return pod.limits.memory.value > 0; }
  static bool is_recreated() { return std::string_view{GetParam()} == "Recreate"; }
};

INSTANTIATE_TEST_SUITE_P(, RulesOnAVpa, testing::Values("Recreate", "InPlaceOrRecreate"),
                         [](const auto& mode) { return mode.param; });

TEST_P(RulesOnAVpa, ADecreaseBeginsWhenItsWindowOpens) {
  const auto& web = running(oversized(GetParam()));
  set_window(3h, 5h);
  start();
  run_for(2h);
  workloads.roll_out(web);
  run_for(58min);
  EXPECT_THAT(lowered(web), IsEmpty());
  EXPECT_EQ(reason_of("UpdateHeld", web), "OutsideDecreaseWindow");
  await_trial_pod(web, 4min);
  EXPECT_TRUE(all_are_lowered_within(web, 40min));
}

TEST_P(RulesOnAVpa, ADecreaseDoesNotSpreadAfterItsWindowHasClosed) {
  const auto& web = running(oversized(GetParam()));
  set_window(1h, 1h + 10min);
  auto& plumb = start();
  await_trial_pod(web, 1h + 5min);
  run_for(2h);
  EXPECT_THAT(lowered(web), SizeIs(1));
  workloads.roll_out(web);
  run_for(5min);
  EXPECT_THAT(lowered(web), SizeIs(testing::Le(1)));
  skip(plumb, 21h);
  run_for(50min);
  EXPECT_THAT(lowered(web), SizeIs(testing::Le(1)));
  EXPECT_TRUE(all_are_lowered_within(web, 25h));
}

TEST_P(RulesOnAVpa, IncreasesAndRollbacksDoNotWaitForAWindow) {
  auto& web = running(oversized(GetParam()));
  set_window(1h, 1h + 10min);
  start();
  const auto pod = await_trial_pod(web, 1h + 5min);
  run_for(15min);
  workloads.oom_kill(pod);
  run_for(1min);
  EXPECT_THAT(lowered(web), IsEmpty());
  workloads.demand(web, {.cpu = {3000}});
  run_for(5min);
  EXPECT_TRUE(workloads.runs_at(web, {{3000}, large.memory}));
}

TEST_P(RulesOnAVpa, AWindowThatCannotBeReadLowersNothing) {
  const auto& web = running(oversized(GetParam()));
  annotate("decrease-windows", "at night");
  start();
  run_for(3h);
  EXPECT_THAT(lowered(web), IsEmpty());
  EXPECT_EQ(reason_of("InvalidAnnotation", web), "InvalidValue");
}

TEST_P(RulesOnAVpa, AFirstLimitHasATrialAndThenEqualsTheRequest) {
  const auto& web = running_at_target();
  annotate("limits", "memory=1x");
  start();
  run_for(learning_takes - 1min);
  EXPECT_EQ(count_pods(web, has_memory_limit), 0);
  run_for(15min);
  EXPECT_EQ(count_pods(web, has_memory_limit), 1);
  run_for(1h);
  EXPECT_EQ(
      count_pods(web, [](const Pod& pod) { return pod.limits.memory == pod.requests.memory; }), 4);
  run_for(1h);
  EXPECT_EQ(referee.disruptions(), 4);
}

TEST_P(RulesOnAVpa, AFirstLimitThatKillsIsTakenBack) {
  const auto& web = running_at_target();
  annotate("limits", "memory=1x");
  start();
  ASSERT_TRUE(run_until([&] { return count_pods(web, has_memory_limit) == 1; }, 30min));
  run_for(1min);
  for (const auto& name : workloads.pods_of(web)) {
    if (has_memory_limit(workloads.pods().at(name))) workloads.oom_kill(name);
  }
  run_for(3min);
  EXPECT_EQ(reason_of("DecreaseRolledBack", web), "OomKill");
  const auto can_be_killed = [](const Pod& pod) {
    return has_memory_limit(pod) && pod.limits.memory < mebibytes(1 << 20);
  };
  EXPECT_EQ(count_pods(web, can_be_killed), 0);
  run_for(3h);
  EXPECT_EQ(count_pods(web, can_be_killed), 0);
}

TEST_P(RulesOnAVpa, MaxAllowedTakesNoLimitBelowWhatPodsUse) {
  const auto& web = running(
      {.mode = GetParam(), .requests = {{600}, mebibytes(500)}, .limits = {{}, mebibytes(4096)}});
  annotate("limits", "memory=1x");
  store.merge(address_of(kinds::vpa, "web"), R"({"spec": {"resourcePolicy": {"containerPolicies":
      [{"containerName": "*", "maxAllowed": {"memory": "400Mi"}}]}}})");
  start();
  const auto is_safe = [](const Pod& pod) { return pod.limits.memory > mebibytes(700); };
  for (int round = 0; round < 8; ++round) {
    run_for(8min);
    EXPECT_EQ(count_pods(web, is_safe), 2);
    if (round % 4 == 0) workloads.roll_out(web);
  }
}

TEST_P(RulesOnAVpa, AnUnschedulablePodGetsALowerRequestButNoLowerLimit) {
  settings.decreases = {};
  auto& web = running({.mode = GetParam(), .requests = large, .limits = {{}, large.memory}});
  annotate("limits", "memory=1x");
  start();
  run_for(5min);
  web.most_cpu_scheduled = Amount{1000};
  workloads.roll_out(web);
  ASSERT_TRUE(run_until([&] { return workloads.available(web) == 2; }, 20min));
  EXPECT_EQ(count_pods(web, [](const Pod& pod) { return pod.limits.memory == large.memory; }), 2);
}

TEST_P(RulesOnAVpa, AnOomKillRaisesALimitThatAFloorHolds) {
  settings.decreases = {};
  const auto& web = running_at_target({{}, mebibytes(2000)});
  annotate("limits", "memory=1x");
  start();
  run_for(5min);
  workloads.oom_kill(workloads.pods_of(web).front());
  run_for(5min);
  EXPECT_GE(count_pods(web, [](const Pod& pod) { return pod.limits.memory >= mebibytes(2400); }),
            1);
}

TEST_P(RulesOnAVpa, ALimitThatComesBackHasATrial) {
  const auto& web = running_at_target({{}, mebibytes(750)});
  annotate("limits", "memory=None");
  start();
  run_for(20min);
  workloads.roll_out(web);
  run_for(20min);
  ASSERT_EQ(count_pods(web, has_memory_limit), 0);
  annotate("limits", "memory=1x");
  run_for(10min);
  EXPECT_EQ(count_pods(web, has_memory_limit), 1);
}

TEST_P(RulesOnAVpa, UnderKeepTheNewPodsOfAGuaranteedTemplateGetLowerRequests) {
  const auto& web = running(oversized(GetParam()));
  annotate("limits", "cpu=Keep,memory=Keep");
  start();
  for (int round = 0; round < 3; ++round) {
    run_for(1h);
    workloads.roll_out(web);
  }
  run_for(5min);
  EXPECT_EQ(count_pods(web,
                       [](const Pod& pod) {
                         return pod.requests.cpu == settled_cpu && pod.limits == large;
                       }),
            4);
}

TEST_P(RulesOnAVpa, ARollbackOutlastsAChangeOfVpaAndBack) {
  const auto& web = running(oversized(GetParam()));
  start();
  run_for(learning_takes - 2min);
  auto vpa = store.find(address_of(kinds::vpa, "web"))->document;
  vpa.erase("status");
  store.erase(address_of(kinds::vpa, "web"));
  store.put(address_of(kinds::vpa, "other"), vpa);
  workloads.oom_kill(await_trial_pod(web));
  run_for(5min);
  store.erase(address_of(kinds::vpa, "other"));
  store.put(address_of(kinds::vpa, "web"), vpa);
  run_for(1h);
  EXPECT_EQ(reason_of("DecreaseRolledBack", web), "OomKill");
  EXPECT_THAT(lowered(web), IsEmpty());
}

TEST_P(RulesOnAVpa, NoPodIsEvictedOnlyToLoseALimit) {
  const auto& web = running_at_target({{1000}, mebibytes(1400)});
  annotate("limits", "cpu=None");
  start();
  run_for(3h);
  EXPECT_EQ(referee.disruptions(), 0);
  workloads.roll_out(web);
  run_for(1min);
  EXPECT_EQ(count_pods(web, [](const Pod& pod) { return pod.limits.cpu.value == 0; }), 4);
  EXPECT_EQ(count_pods(web, has_memory_limit), 4);
}

TEST_P(RulesOnAVpa, AGuaranteedPodIsResizedInRatioUntilItIsReplaced) {
  const auto& web = running(oversized(GetParam()));
  annotate("limits", "cpu=None,memory=+256Mi");
  start();
  ASSERT_TRUE(all_are_lowered_within(web, 1h));
  run_for(2h);
  const auto follows_rules = [](const Pod& pod) {
    return pod.limits.cpu.value == 0 && pod.requests.memory < mebibytes(1024) &&
           pod.limits.memory.value == pod.requests.memory.value + mebibytes(256).value;
  };
  if (!is_recreated()) {
    EXPECT_EQ(count_pods(web, [](const Pod& pod) { return pod.limits == pod.requests; }), 4);
    workloads.roll_out(web);
    run_for(1h);
  }
  EXPECT_EQ(count_pods(web, follows_rules), 4);
  EXPECT_EQ(referee.disruptions(), 4);
}

TEST_P(RulesOnAVpa, AKeptLimitRisesOnlyWithTheRequestOrAfterAnOomKill) {
  auto& web = running({.mode = GetParam(),
                       .requests = {{100}, mebibytes(100)},
                       .limits = {{1000}, mebibytes(2000)}});
  annotate("limits", "cpu=Keep,memory=Keep");
  start();
  run_for(1h);
  EXPECT_EQ(count_pods(web,
                       [&](const Pod& pod) {
                         return pod.requests.cpu == settled_cpu && pod.limits == web.limits;
                       }),
            2);
  workloads.demand(web, {.cpu = {1500}});
  run_for(5min);
  EXPECT_EQ(count_pods(web, [](const Pod& pod) { return pod.limits.cpu == Amount{1500}; }), 2);
  workloads.oom_kill(workloads.pods_of(web).front());
  run_for(10min);
  EXPECT_EQ(count_pods(web, [](const Pod& pod) { return pod.limits.memory >= mebibytes(2500); }),
            2);
}

}  // namespace
}  // namespace plumb::model
