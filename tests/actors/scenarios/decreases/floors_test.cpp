#include "kube/api/namespace.hpp"
#include "tests/actors/scenarios/decreases/decreases.hpp"

namespace plumb::model {
namespace {

class Floors : public Decreases {
 protected:
  static constexpr Size primary_uses{{1700}, mebibytes(3072)};

  /// The first of twelve pods is busy.
  static Workload with_primary(const std::string& mode, const kube::Kind& kind) {
    auto workload = oversized(mode, 12);
    workload.kind = &kind;
    workload.own_nodes = &kind == &kinds::daemon_set ? 12 : 0;
    workload.usage = [](int replica, Duration) {
      return replica == 0 ? primary_uses : Size{{100}, mebibytes(500)};
    };
    return workload;
  }

  const Pod& pod_of(const Workload& workload, int replica) const {
    const auto pods = workloads.kubelets().of(workload);
    return **std::ranges::find(pods, replica, &Pod::replica);
  }

  bool outgrows_its_limit(const Workload& workload, Duration within) {
    const auto& pod = pod_of(workload, 0);
    return run_until([&] { return workload.usage(0, time.elapsed()).memory >= pod.limits.memory; },
                     within);
  }

  /// One pod of twenty grows by that much a minute, from 600Mi under a limit of 1Gi.
  const Workload& run_growing(const std::string& mode, std::int64_t growth) {
    settings.decreases = {};
    constexpr Size size{{1000}, mebibytes(1024)};
    const auto usage = [growth](int replica, Duration elapsed) {
      const auto minutes = std::max(elapsed - Duration{1h}, Duration{}) / 1min;
      return Size{{500}, mebibytes(600 + (replica == 0 ? growth * minutes : 0))};
    };
    return running(
        {.replicas = 20, .mode = mode, .requests = size, .usage = usage, .limits = size});
  }
};

TEST_F(Floors, ABusyPodKeepsWhatItUsesWhileTheOthersShrink) {
  std::vector<const Workload*> all;
  for (const auto* const mode : {"Recreate", "InPlaceOrRecreate"}) {
    for (const auto* const kind : {&kinds::deployment, &kinds::stateful_set, &kinds::daemon_set}) {
      auto workload = with_primary(mode, *kind);
      workload.name = fmt::format("app-{}", all.size());
      all.push_back(&running(workload));
    }
  }
  start();
  const auto has_too_little = [](const auto& entry) {
    const auto& pod = entry.second;
    return pod.limits.memory < mebibytes(3614) ||
           (pod.replica == 0 &&
            (pod.requests.cpu < primary_uses.cpu || pod.limits.cpu.value < 2000));
  };
  EXPECT_FALSE(
      run_until([&] { return std::ranges::any_of(workloads.pods(), has_too_little); }, 3h));
  for (const auto* const workload : all)
    EXPECT_LT(pod_of(*workload, 11).requests.cpu, Amount{200}) << workload->name;
}

TEST_F(Floors, TheReplacementOfABusyPodKeepsItsSizeByOrdinalOrByNode) {
  elect_leaders();
  auto agent = with_primary("InPlaceOrRecreate", kinds::daemon_set);
  agent.name = "agent";
  const std::array all{&running(with_primary("InPlaceOrRecreate", kinds::stateful_set)),
                       &running(agent)};
  auto& first = start_warm();
  start_warm();
  run_for(3h);
  first.kill();
  for (const auto* const workload : all) {
    for (const int replica : {0, 1})
      workloads.kubelets().terminate(pod_of(*workload, replica).name);
  }
  run_for(5s);
  for (const auto* const workload : all) {
    EXPECT_GE(pod_of(*workload, 0).requests.cpu, primary_uses.cpu) << workload->name;
    EXPECT_LT(pod_of(*workload, 1).requests.cpu, Amount{200}) << workload->name;
  }
}

TEST_F(Floors, AnIncreaseInTheTemplateWinsForADayEvenInAPausedNamespace) {
  auto& web = running(oversized("InPlaceOrRecreate"));
  auto& plumb = start();
  ASSERT_TRUE(all_are_lowered_within(web, 1h));
  const auto ns = address_of(kinds::name_space, "shop", "");
  store.put(ns, {{"metadata", {{"annotations", {{kube::pause_keys.paused, "true"}}}}}});
  run_for(1min);
  web.requests.memory = web.limits.memory = mebibytes(6144);
  workloads.owner_of(web).release();
  const auto raised = [&] {
    return std::ranges::count(workloads.kubelets().of(web), web.limits.memory,
                              [](const Pod* pod) { return pod->requests.memory; });
  };
  run_for(2min);
  EXPECT_EQ(raised(), 4);
  store.put(ns, Document::object());
  run_for(1h);
  skip(plumb, 22h);
  run_for(55min);
  EXPECT_EQ(raised(), 4);
  run_for(15min);
  EXPECT_EQ(raised(), 3) << "one is on trial";
  run_for(1h);
  EXPECT_EQ(raised(), 0);
}

TEST_F(Floors, AGrowingPodIsRescuedThreeTimesAndThenReportedAsALeak) {
  const auto& web = run_growing("InPlaceOrRecreate", 10);
  start();
  const auto& grower = pod_of(web, 0);
  ASSERT_TRUE(run_until([&] { return grower.limits.memory > mebibytes(1024); }, 2h));
  EXPECT_EQ(grower.limits.memory, mebibytes(1280));
  EXPECT_EQ(grower.requests.memory, grower.limits.memory);
  ASSERT_TRUE(outgrows_its_limit(web, 5h));
  EXPECT_EQ(grower.limits.memory, mebibytes(2000));
  EXPECT_EQ(reason_of("RescuesStopped", web), "LikelyLeak");
  EXPECT_EQ(referee.disruptions(), 3);
}

TEST_F(Floors, RescuesKeepUpWithAFifthOfTheLimitInEachMinute) {
  const auto& web = run_growing("InPlaceOrRecreate", 205);
  start();
  const auto& grower = pod_of(web, 0);
  ASSERT_TRUE(outgrows_its_limit(web, 2h));
  EXPECT_EQ(grower.limits.memory, mebibytes(2000));
}

TEST_F(Floors, ARescueNeedsNoCheckpoint) {
  const auto& web = run_growing("InPlaceOrRecreate", 10);
  refuse([](const Call& call) { return call.is_write() && call.concerns(kinds::checkpoint); },
         {.status = 500});
  start();
  const auto& grower = pod_of(web, 0);
  ASSERT_TRUE(outgrows_its_limit(web, 5h));
  EXPECT_EQ(grower.limits.memory, mebibytes(2000));
}

TEST_F(Floors, AnIncreaseInTheTemplateOutlastsAWhileInModeOff) {
  auto& web = running(oversized("InPlaceOrRecreate"));
  const auto set_mode = [&](std::string_view mode) {
    store.merge(address_of(kinds::vpa, "web"),
                fmt::format(R"({{"spec": {{"updatePolicy": {{"updateMode": "{}"}}}}}})", mode));
    run_for(1h);
  };
  start();
  ASSERT_TRUE(all_are_lowered_within(web, 1h));
  set_mode("Off");
  web.requests.memory = web.limits.memory = mebibytes(6144);
  workloads.roll_out(web);
  run_for(1h);
  set_mode("InPlaceOrRecreate");
  run_for(2h);
  for (const auto* const pod : workloads.kubelets().of(web))
    EXPECT_EQ(pod->limits.memory, mebibytes(6144));
}

TEST_F(Floors, NoisyUsageAddsFewSavesToTheRoutineOnes) {
  settings.decreases.min_history = 0s;
  const auto noisy = [this](int, Duration) {
    return Size{{100 + static_cast<std::int64_t>(time.below(100) + time.below(100))},
                mebibytes(380 + static_cast<std::int64_t>(time.below(15)))};
  };
  for (const auto* const mode : {"Initial", "Recreate", "InPlaceOrRecreate"}) {
    for (const auto* const kind : {&kinds::deployment, &kinds::stateful_set}) {
      auto workload = oversized(mode, 3);
      workload.name = fmt::format("app-{}", workloads.pods().size());
      workload.kind = kind;
      workload.usage = noisy;
      running(workload);
    }
  }
  const auto saves_in_an_hour = [&] {
    forget_calls();
    run_for(1h);
    return writes_to(kinds::checkpoint).size() / 6;
  };
  // This turns routine saves off.
  settings.recommender->checkpoints = {.time_per_interval = 0s, .least_per_interval = 0};
  start();
  EXPECT_LE(saves_in_an_hour(), 10) << "for each VPA, with its trial";
  EXPECT_LE(saves_in_an_hour(), 2);
}

TEST_F(Floors, MemoryThatFillsAgainAfterARestartIsNoGrowth) {
  settings.decreases = {};
  constexpr Size size{{1000}, mebibytes(1024)};
  auto& web = running({.mode = "InPlaceOrRecreate", .requests = size, .limits = size});
  start();
  run_for(10min);
  const auto usual = std::exchange(web.usage, Workload::steady({{500}, mebibytes(50)}));
  for (const auto& pod : workloads.pods_of(web)) workloads.kubelets().crash(pod, 1s);
  run_for(1min);
  web.usage = usual;
  run_for(10min);
  EXPECT_EQ(referee.disruptions(), 0);
}

TEST_F(Floors, InRecreateNoPodIsRescued) {
  run_growing("Recreate", 10);
  start();
  run_for(2h);
  EXPECT_EQ(referee.disruptions(), 0);
}

TEST_F(Floors, APodThatIsPinnedAtALoweredCpuLimitGetsItsCpuBack) {
  auto& web = running(oversized("InPlaceOrRecreate", 20));
  start();
  ASSERT_TRUE(all_are_lowered_within(web, 1h));
  run_for(2h);
  web.usage = [limit = pod_of(web, 0).limits.cpu](int replica, Duration) {
    return Size{replica == 0 ? limit : Amount{500}, mebibytes(600)};
  };
  run_for(4min);
  EXPECT_EQ(pod_of(web, 0).limits.cpu, large.cpu);
  EXPECT_LT(pod_of(web, 1).limits.cpu, Amount{700});
}

}  // namespace
}  // namespace plumb::model
