#include "sizing/history/histogram.hpp"
#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

class History : public Cluster {
 protected:
  History() { only_recommend(); }

  /// Ten minutes of heavy use, and then almost none: only history can keep the target up.
  Workload& remembered_peak() {
    auto& web = running({.usage = Workload::steady({{500}, mebibytes(2000)})});
    start();
    run_for(10min);
    web.usage = Workload::steady({{10}, mebibytes(10)});
    return web;
  }

  Process& fail_over(Process& from) {
    auto& to = start_warm();
    from.kill();
    EXPECT_TRUE(run_until([&] { return to.leads(); }, 20s));
    return to;
  }

  double ooms_counted() {
    double count = 0;
    for (auto& process : processes) count += process.metrics()(metric::ooms).Value();
    return count;
  }
};

TEST_F(History, ASampleThatRaisesTheMemoryTargetIsSavedWithinTwoSeconds) {
  run_fleet(200);
  auto& web = running();
  auto& process = start();
  run_for(90s);
  web.usage = Workload::steady({{500}, mebibytes(2000)});
  forget_calls();
  ASSERT_TRUE(run_until([&] { return has_read_usage(process); }, 1min));
  EXPECT_TRUE(run_until([&] { return saved().highest_peak > mebibytes(2000); }, 2s));
}

TEST_F(History, AnOomKillRaisesTheTargetAndIsSavedWithinTwoSeconds) {
  run_fleet(200);
  const auto& web = running();
  start();
  run_for(61s);
  const auto before = target().memory;
  workloads.oom_kill(workloads.pods_of(web).front());
  EXPECT_TRUE(run_until(
      [&] { return saved().highest_peak > mebibytes(720) && target().memory > before; }, 2s));
}

TEST_F(History, AnOomKillIsCountedOnceHoweverOftenTheLeaderDies) {
  const auto& web = running();
  auto* process = &start_warm();
  workloads.oom_kill(workloads.pods_of(web).front());
  run_for(2s);
  const auto bumped = target();
  const auto weight = saved().peak_weight;
  for (int kill = 0; kill < 5; ++kill) {
    process = &fail_over(*process);
    run_for(2min);
  }
  EXPECT_EQ(ooms_counted(), 1);
  EXPECT_EQ(target(), bumped);
  EXPECT_DOUBLE_EQ(saved().peak_weight, weight);
}

TEST_F(History, AnOomKillWhileNobodyLeadsIsCountedByTheNextLeader) {
  const auto& web = running();
  auto& first = start_warm();
  start_warm();
  first.kill();
  run_for(5s);
  workloads.oom_kill(workloads.pods_of(web).front());
  EXPECT_TRUE(run_until([&] { return saved().highest_peak > mebibytes(720); }, 12s));
}

/// A daily wave of CPU, one short peak of memory for each pod, a rollout and two OOM kills.
struct Day : World {
  explicit Day(int leader_kills) {
    settings.updater.reset();
    settings.webhook.reset();
    settings.election->retry_period = 5s;
    auto& web = workloads.deploy({.replicas = 4, .usage = [](int replica, Duration elapsed) {
                                    const bool peaks = elapsed / 5min == 30 + replica * 70;
                                    return Size{{200 + std::abs(elapsed / 1min - 720)},
                                                mebibytes(peaks ? 900 + 200 * replica : 400)};
                                  }});
    time.after(13h, [&] { workloads.roll_out(web); });
    for (const auto at : {7h, 19h}) {
      time.after(at, [&] { workloads.oom_kill(workloads.pods_of(web).front()); });
    }
    time.every(5min, [&] {
      server.audit.clear();
      store.compact();
    });
    run_for(10s);
    start();
    for (int kill = 1; kill <= leader_kills; ++kill) {
      run_for(kill * 47min + time.between(0s, 1min) - time.elapsed());
      leader()->kill();
      start();
    }
    run_for(25h - time.elapsed());
  }
};

TEST(ADayOfCrashes, ThirtyLeaderKillsGiveTheTargetsOfAnUndisturbedRun) {
  const Day calm{0};
  const Day stormy{30};
  EXPECT_THAT(stormy.violations(), IsEmpty());
  EXPECT_THAT(stormy.processes, SizeIs(31));
  for (const auto resource : all_resources) {
    const auto bucket = [&](const Day& day) {
      return static_cast<double>(sizing::bucket_of(resource, day.target()[resource]));
    };
    EXPECT_NEAR(bucket(stormy), bucket(calm), 1) << name_of(resource);
  }
  EXPECT_GT(calm.saved().highest_peak, mebibytes(1500));
  EXPECT_EQ(stormy.saved().highest_peak, calm.saved().highest_peak);
  // One peak more or less would move this by a tenth.
  EXPECT_NEAR(stormy.saved().peak_weight / calm.saved().peak_weight, 1, 0.01);
}

TEST_F(History, StaysWhileTheTargetIsGone) {
  auto& web = remembered_peak();
  const auto before = target();
  workloads.tear_down(web);
  run_for(30min);
  fail_over(processes.front());
  run_for(30min);
  EXPECT_EQ(target(), before);
  workloads.roll_out(web);
  run_for(3min);
  EXPECT_EQ(target(), before);
}

TEST_F(History, StaysWhenTheSelectorChanges) {
  remembered_peak();
  const auto before = target();
  const auto samples = saved().samples;
  store.merge(address_of(kinds::deployment, "web"),
              R"({"spec":{"selector":{"matchLabels":{"track":"green"}}}})");
  run_for(3min);
  EXPECT_EQ(target(), before);
  EXPECT_EQ(saved().samples, samples + 6);
}

TEST_F(History, MovesWithTheVpaToAnotherRecommenderAndBack) {
  settings.election.reset();
  remembered_peak();
  const auto before = target();
  settings.scope.recommender = Name{"other"};
  start_warm();
  for (const auto& [recommender, writer] :
       {std::pair{"other", "plumb-1"}, {"default", "plumb-0"}}) {
    const auto samples = saved().samples;
    store.merge(address_of(kinds::vpa, "web"),
                fmt::format(R"({{"spec":{{"recommenders":[{{"name":"{}"}}]}}}})", recommender));
    run_for(1s);
    forget_calls();
    run_for(3min);
    EXPECT_EQ(target(), before);
    EXPECT_GE(saved().samples, samples + 4);
    EXPECT_LE(saved().samples, samples + 8);
    EXPECT_THAT(writes_to(kinds::checkpoint), testing::Each(testing::Field(&Call::sender, writer)));
  }
}

TEST_F(History, StaysWhenTheVpaIsDeletedAndMadeAgain) {
  const auto& web = remembered_peak();
  const auto before = target();
  store.erase(address_of(kinds::vpa, "web"));
  run_for(3min);
  workloads.create_vpa(web);
  run_for(2min);
  EXPECT_EQ(target(), before);
}

TEST_F(History, ANewVpaStartsWithWhatItsWorkloadUsedBeforeIt) {
  auto& web = running({.usage = Workload::steady({{500}, mebibytes(2000)})});
  store.erase(address_of(kinds::vpa, "web"));
  start();
  run_for(10min);
  web.usage = Workload::steady({{10}, mebibytes(10)});
  workloads.create_vpa(web);
  run_for(1s);
  EXPECT_EQ(target().cpu, settled_cpu);
  EXPECT_GT(saved().highest_peak, mebibytes(2000));
}

TEST_F(History, ANewLeaderWhoseCacheLagsReadsTheCheckpointBeforeWritingOverIt) {
  auto& web = running();
  auto& first = start_warm();
  start_warm().link().weather.watch_lag["verticalpodautoscalercheckpoints"] = 30min;
  web.usage = Workload::steady({{500}, mebibytes(2000)});
  run_for(10min);
  web.usage = Workload::steady({{10}, mebibytes(10)});
  const auto before = saved();
  first.kill();
  run_for(3min);
  EXPECT_GT(saved().samples, before.samples);
  EXPECT_EQ(saved().highest_peak, before.highest_peak);
  EXPECT_GT(target().memory, mebibytes(2000));
}

TEST_F(History, ANewLeaderWhoseCachesLagNeverLowersTheMemoryTarget) {
  auto& web = running();
  auto* process = &start_warm();
  std::int64_t peak = 1000;
  using Kinds = std::vector<const kube::Kind*>;
  for (const auto& lagging : {Kinds{&kinds::checkpoint}, Kinds{&kinds::checkpoint, &kinds::vpa}}) {
    auto& next = start_warm();
    for (const auto* kind : lagging)
      next.link().weather.watch_lag[std::string{kind->plural}] = 3min;
    web.usage = Workload::steady({{500}, mebibytes(peak *= 2)});
    run_for(1min);
    web.usage = Workload::steady({{2000}, mebibytes(10)});
    std::exchange(process, &next)->kill();
    EXPECT_FALSE(run_until([&] { return target().memory < mebibytes(peak); }, 5min)) << peak;
    EXPECT_GT(target().cpu, Amount{2000});
  }
}

TEST_F(History, ARecommenderWithoutUsageKeepsARecommendationThatItsCacheLacks) {
  running();
  refuse(&Call::reads_usage, refusal(503));
  server.stall = [](const Call& call) {
    return call.is_write() && call.concerns(kinds::vpa) ? 2s : 0s;
  };
  start_warm().link().weather.watch_lag["verticalpodautoscalers"] = 3min;
  store.merge(address_of(kinds::vpa, "web"), R"({"status":{"recommendation":{
      "containerRecommendations":[{"containerName":"app","target":{"cpu":"2","memory":"2Gi"}}]}}})");
  EXPECT_FALSE(run_until([&] { return target().memory != mebibytes(2048); }, 5min));
}

TEST_F(History, ANewLeaderWithASmallerMarginLowersTheTargetAtOnce) {
  running();
  auto& first = start_warm();
  const auto before = target().memory;
  settings.recommender->rules.margin = 0;
  fail_over(first);
  EXPECT_TRUE(run_until([&] { return target().memory < before; }, 1s));
}

TEST_F(History, ANewLeaderWhoseCacheLacksTheCheckpointReadsItBeforeWritingOverIt) {
  auto& first = start_warm();
  start_warm().link().weather.watch_lag["verticalpodautoscalercheckpoints"] = 30min;
  auto& web = running({.usage = Workload::steady({{500}, mebibytes(2000)})});
  run_for(10min);
  web.usage = Workload::steady({{10}, mebibytes(10)});
  const auto before = saved();
  first.kill();
  run_for(17s);
  EXPECT_GT(target().memory, mebibytes(2000));
  run_for(1min);
  EXPECT_GT(saved().samples, before.samples);
  EXPECT_EQ(saved().highest_peak, before.highest_peak);
}

TEST_F(History, ANewLeaderWhosePodCacheLagsKeepsThePeaksOfPodsItHasNotSeen) {
  auto& web = running();
  auto& first = start_warm();
  start_warm().link().weather.watch_lag["pods"] = 5min;
  workloads.roll_out(web);
  run_for(150s);
  const auto before = saved();
  first.kill();
  run_for(10min);
  EXPECT_GT(saved().samples, before.samples);
  EXPECT_NEAR(saved().peak_weight / before.peak_weight, 1, 0.01);
}

TEST_F(History, ANewLeaderWhoseCacheStillShowsAKilledPodDoesNotCountTheKillAgain) {
  auto& web = running();
  auto& first = start_warm();
  auto& second = start_warm();
  workloads.oom_kill(workloads.pods_of(web).front());
  run_for(1s);
  second.link().weather.watch_lag["pods"] = 5min;
  workloads.roll_out(web);
  run_for(2min);
  first.kill();
  run_for(1min);
  EXPECT_TRUE(second.leads());
  EXPECT_EQ(ooms_counted(), 1);
}

TEST_F(History, AWriteWhoseReplyWasLostCountsNothingTwice) {
  running();
  settings.election.reset();
  auto& process = start_warm();
  const auto weight = saved().peak_weight;
  process.link().weather.reply_loss = 0.5;
  run_for(30min);
  process.link().weather.reply_loss = 0;
  run_for(90s);
  EXPECT_EQ(saved().samples, process.metrics()(metric::samples).Value());
  EXPECT_DOUBLE_EQ(saved().peak_weight, weight);
}

}  // namespace
}  // namespace plumb::model
