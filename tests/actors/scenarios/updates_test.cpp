#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

class Updates : public Cluster {
 protected:
  std::vector<Audited> disruptions() const {
    return calls(
        [](const Audited& call) { return call.is_disruption() && call.status / 100 == 2; });
  }

  bool settles(const Workload& workload, Duration limit) {
    return run_until([&] { return workloads.runs_at(workload, target(workload.name)); }, limit);
  }

  std::vector<std::int64_t> minutes_between_disruptions() const {
    const auto all = disruptions();
    std::vector<std::int64_t> gaps;
    for (std::size_t next = 1; next < all.size(); ++next) {
      gaps.push_back(
          std::chrono::round<std::chrono::minutes>(all[next].at - all[next - 1].at).count());
    }
    return gaps;
  }
};

/// Holds for evictions and for resizes alike.
class EitherMeans : public Updates, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(, EitherMeans, testing::Values("Recreate", "InPlaceOrRecreate"),
                         [](const auto& mode) { return mode.param; });

TEST_P(EitherMeans, PodsThatUse500mEndUpRequesting587m) {
  const auto& web = running({.replicas = 4, .mode = GetParam()});
  start();
  ASSERT_TRUE(settles(web, 3min));
  EXPECT_EQ(target().cpu, settled_cpu);
  run_for(1h);
  const auto* const means = web.mode == "Recreate" ? "eviction" : "resize";
  EXPECT_THAT(disruptions(),
              testing::AllOf(SizeIs(4), testing::Each(testing::Field(&Call::subresource, means))));
}

TEST_P(EitherMeans, ANewLeaderKeepsToTheBudgetThatTheOldOneHadPartlyUsed) {
  const auto& web = running({.replicas = 6, .mode = GetParam(), .start_time = 2min});
  auto& first = start_warm();
  start_warm();
  ASSERT_TRUE(run_until([&] { return referee.disruptions() == 3; }, 3min));
  first.kill();
  run_for(100s);
  EXPECT_THAT(disruptions(), SizeIs(3));
  EXPECT_TRUE(settles(web, 5min));
  EXPECT_THAT(disruptions(), SizeIs(6));
}

TEST_P(EitherMeans, ANewLeaderKeepsToTheBudgetThoughItsPodWatchLags) {
  auto& web = running({.replicas = 6, .start_time = 2min});
  auto& first = start_warm();
  auto& second = start_warm();
  run_for(3min);
  second.link().weather.watch_lag["pods"] = 1min;
  store.merge(address_of(kinds::vpa, "web"),
              fmt::format(R"({{"spec":{{"updatePolicy":{{"updateMode":"{}"}}}}}})", GetParam()));
  ASSERT_TRUE(run_until([&] { return referee.disruptions() == 3; }, 1s));
  first.terminate();
  run_for(100s);
  EXPECT_TRUE(second.leads());
  EXPECT_THAT(disruptions(), SizeIs(3));
  EXPECT_TRUE(settles(web, 10min));
  EXPECT_THAT(disruptions(), SizeIs(6));
}

TEST_P(EitherMeans, AnOomVictimIsGivenMoreWithinTwoSeconds) {
  const auto& web = running({.mode = GetParam()});
  start();
  ASSERT_TRUE(settles(web, 3min));
  const auto victim = workloads.pods_of(web).front();
  const auto before = target().memory;
  forget_calls();
  workloads.oom_kill(victim);
  run_for(2s);
  ASSERT_THAT(disruptions(), SizeIs(1));
  EXPECT_EQ(disruptions().front().address.name, victim);
  EXPECT_GT(target().memory, before);
}

TEST_P(EitherMeans, APodThatHasBecomeReadyUnseenStillCountsForTheBudget) {
  auto& web = running({.replicas = 4, .mode = GetParam()});
  auto& process = start_warm();
  ASSERT_TRUE(settles(web, 3min));
  process.link().weather.watch_lag["pods"] = 10s;
  web.resets_requests = true;
  workloads.roll_out(web);
  run_for(1s);
  web.resets_requests = false;
  EXPECT_TRUE(settles(web, 5min));
}

TEST_P(EitherMeans, ANewLeaderWhoseVpaCacheLagsDoesNotTakeBackWhatTheOldOneGave) {
  auto& web = running({.mode = GetParam()});
  auto& first = start_warm();
  ASSERT_TRUE(settles(web, 3min));
  run_for(3h);
  const auto all_roles = settings;
  // Its webhook would hand out the old size.
  settings.webhook.reset();
  auto& second = start_warm();
  second.link().weather.watch_lag["verticalpodautoscalers"] = 3min;
  web.usage = Workload::steady({{500}, mebibytes(8000)});
  run_for(1min);
  ASSERT_TRUE(settles(web, 1min));
  settings = all_roles;
  settings.recommender.reset();
  settings.updater.reset();
  start_warm();
  first.terminate();
  forget_calls();
  run_for(5min);
  EXPECT_TRUE(second.leads());
  EXPECT_THAT(disruptions(), IsEmpty());
}

TEST_P(EitherMeans, ANamespaceFullOfOomKillsLeavesAnotherItsShareOfTheRate) {
  settings.updater->actions_per_second = 0.5;
  settings.updater->burst = 10;
  const auto& web = running({.replicas = 23});
  const auto& leaky = running({.name = "leaky", .replicas = 24, .mode = GetParam(), .ns = "loud"});
  const auto run_with_kills = [&](Duration span) {
    for (const auto end = time.now() + span; time.now() < end; run_for(10s)) {
      for (const auto& pod : workloads.pods_of(leaky)) {
        if (workloads.pods().at(pod).is_ready) workloads.oom_kill(pod);
      }
    }
  };
  start_warm();
  run_with_kills(90s);
  forget_calls();
  store.merge(address_of(kinds::vpa, "web"),
              fmt::format(R"({{"spec":{{"updatePolicy":{{"updateMode":"{}"}}}}}})", GetParam()));
  run_with_kills(110s);
  EXPECT_TRUE(workloads.runs_at(web, target()));
  EXPECT_GE(disruptions().size(), 2 * 23) << "the victims get the other half";
}

TEST_P(EitherMeans, AWorkloadWhoseOperatorPutsItsSizeBackBacksOffAcrossAFailover) {
  const auto& web = running({.mode = GetParam()});
  const auto run_with_operator = [&](Duration span) {
    for (const auto end = time.now() + span; time.now() < end; run_for(1s)) {
      for (const auto& pod : workloads.pods_of(web)) {
        if (!workloads.pods().at(pod).is_available()) continue;
        store.merge(address_of(kinds::pod, pod), R"({"spec":{"containers":[{"name":"app",
            "resources":{"requests":{"cpu":"100m","memory":"104857600"}}}]}})");
      }
    }
  };
  auto& first = start_warm();
  start_warm();
  run_with_operator(10min);
  first.kill();
  run_with_operator(30min);
  EXPECT_THAT(minutes_between_disruptions(), testing::ElementsAre(0, 1, 2, 4, 8, 16));
  EXPECT_THAT(condition_message(store, "web", "ResizeBackoff"), testing::HasSubstr("failure 6"));
  EXPECT_THAT(condition_message(store, "web", "UpdateHeld"), testing::HasSubstr("undoes"));
  EXPECT_TRUE(settles(web, 40min));
  EXPECT_EQ(condition_message(store, "web", "ResizeBackoff"), "");
}

TEST_F(Updates, APassingRefusalOfAResizeLeadsToNoEviction) {
  const auto is_resize = [](const Call& call) { return call.subresource == "resize"; };
  start();
  for (int row = 0;
       const auto* const words :
       {"not yet ready to handle request", "status unknown for quota: team", "exceeded quota: team",
        "unable to UPDATE pods at this time because there was an error enforcing limit ranges",
        R"(User \"plumb\" cannot patch resource)"}) {
    SCOPED_TRACE(words);
    forget_calls();
    refuse(is_resize,
           {.status = 403, .body = fmt::format(R"({{"message":"forbidden: {}"}})", words)});
    const auto& web = running({.name = fmt::format("web-{}", ++row), .mode = "InPlaceOrRecreate"});
    ASSERT_TRUE(run_until([&] { return !calls(is_resize).empty(); }, 3min));
    run_for(20s);
    server.intercept = {};
    EXPECT_TRUE(settles(web, 1min));
    EXPECT_THAT(disruptions(), testing::Each(testing::Field(&Call::subresource, "resize")));
  }
}

TEST_F(Updates, APauseThatTheCacheHasNotSeenStopsPodsFromShrinking) {
  running({.mode = "Recreate", .requests = {{1000}, mebibytes(100)}});
  store.merge(address_of(kinds::vpa, "web"), R"({"spec":{"resourcePolicy":{"containerPolicies":[
      {"containerName":"app","maxAllowed":{"cpu":"200m"}}]}}})");
  const auto is_disruption = [](const Call& call) { return call.is_disruption(); };
  refuse(is_disruption, refusal(429));
  auto& process = start_warm();
  ASSERT_TRUE(run_until([&] { return !calls(is_disruption).empty(); }, 2min));
  process.link().weather.watch_lag["verticalpodautoscalers"] = 1h;
  store.merge(address_of(kinds::vpa, "web"),
              R"({"metadata":{"annotations":{"plumb.vpa/paused":"true"}}})");
  server.intercept = nullptr;
  run_for(90s);
  EXPECT_EQ(referee.disruptions(), 0);
  store.merge(address_of(kinds::vpa, "web"),
              R"({"metadata":{"annotations":{"plumb.vpa/paused":null}}})");
  EXPECT_TRUE(run_until([&] { return referee.disruptions() > 0; }, 1min));
}

TEST_F(Updates, AnUnknownEstimatorIsToldInOneEvent) {
  running();
  store.merge(address_of(kinds::vpa, "web"),
              R"({"metadata":{"annotations":{"plumb.vpa/estimator":"psychic"}}})");
  start();
  run_for(10min);
  const auto events = store.list(address_of(kinds::event));
  ASSERT_THAT(events, SizeIs(1));
  EXPECT_EQ(events.front()->document["reason"], "UnknownEstimator");
}

TEST_F(Updates, OneOomKillIsMendedOnceThoughTheTargetCreepsUp) {
  auto& web = running({.mode = "InPlaceOrRecreate"});
  start();
  ASSERT_TRUE(settles(web, 3min));
  workloads.oom_kill(workloads.pods_of(web).front());
  run_for(2min);
  const auto mended = target().memory;
  forget_calls();
  web.usage = [=](int replica, Duration) {
    return Size{{500}, replica == 0 ? Amount{mended.value * 100 / 115 + 1000} : mebibytes(600)};
  };
  run_for(2min);
  EXPECT_GT(target().memory, mended);
  EXPECT_THAT(disruptions(), IsEmpty());
}

TEST_P(EitherMeans, ASettledFleetWithNoisyButSteadyUsageIsLeftAlone) {
  settings.election.reset();
  const auto& web = running({.replicas = 4, .mode = GetParam(), .usage = [&](int, Duration) {
                               const auto noise = static_cast<std::int64_t>(time.below(100));
                               return Size{{450 + noise}, mebibytes(550 + noise)};
                             }});
  start();
  run_for(13h);
  EXPECT_EQ(workloads.available(web), 4);
  EXPECT_GE(referee.disruptions(), 4);
  forget_calls();
  run_for(13h);
  EXPECT_THAT(disruptions(), IsEmpty());
}

TEST_F(Updates, ASettledVpaWakesWhenAPodWithinItsBoundsComesOfAge) {
  settings.election.reset();
  settings.updater->rules.lifetime_threshold = 3h;
  running({.mode = "Recreate", .requests = {{700}, mebibytes(800)}});
  start();
  run_for(3h - 1min);
  EXPECT_THAT(disruptions(), IsEmpty());
  run_for(2min);
  EXPECT_THAT(disruptions(), SizeIs(2));
}

TEST_F(Updates, EvictionsKeepToTheirRate) {
  settings.updater->actions_per_second = 0.5;
  settings.updater->burst = 10;
  run_fleet(30, {.mode = "Recreate"});
  start();
  ASSERT_TRUE(run_until([&] { return referee.disruptions() > 0; }, 3min));
  run_for(41s);
  EXPECT_THAT(disruptions(), SizeIs(10 + 20));
  run_for(2min);
  EXPECT_THAT(disruptions(), SizeIs(60));
}

TEST_F(Updates, AWorkloadWhoseReplacementsComeBackUnchangedBacksOffExponentially) {
  running({.mode = "Recreate", .resets_requests = true});
  start();
  run_for(40min);
  EXPECT_THAT(minutes_between_disruptions(), testing::ElementsAre(1, 2, 4, 8, 16));
}

TEST_F(Updates, TheBackOffOutlastsAFailover) {
  running({.mode = "Recreate", .resets_requests = true});
  auto& first = start_warm();
  start_warm();
  run_for(10min);
  first.kill();
  run_for(30min);
  EXPECT_THAT(minutes_between_disruptions(), testing::ElementsAre(1, 2, 4, 8, 16));
}

TEST_F(Updates, TheBackOffEndsWithTheFirstReplacementThatIsSized) {
  auto& web = running({.replicas = 4, .mode = "Recreate", .resets_requests = true});
  start();
  run_for(10min);
  EXPECT_NE(condition_message(store, "web", "EvictionBackoff"), "");
  web.resets_requests = false;
  EXPECT_TRUE(settles(web, 10min));
  EXPECT_EQ(condition_message(store, "web", "EvictionBackoff"), "");
}

TEST_F(Updates, NothingIsEvictedUntilAWebhookIsAtWork) {
  const auto all_roles = settings;
  settings.webhook.reset();
  const auto& web = running({.mode = "Recreate"});
  start();
  run_for(10min);
  EXPECT_THAT(disruptions(), IsEmpty());
  settings = all_roles;
  start();
  EXPECT_TRUE(settles(web, 1min));
}

TEST_F(Updates, TheWebhooksLeaseIsRenewedAndBelievedForAsLongAsTheFlagsSay) {
  settings.webhook_lease = {Name{"other"}, Name{"beat"}};
  settings.webhook_lease_renewal = 2s;
  settings.webhook_lease_timeout = 6s;
  const auto is_renewal = [](const Call& call) {
    return call.is_write() && call.address.ns == "other" && call.address.name == "beat";
  };
  start_warm();
  run_for(1min);
  EXPECT_NEAR(static_cast<double>(calls(is_renewal).size()), 30, 1);
  refuse(is_renewal, refusal(500));
  run_for(8s);
  const auto& web = running({.mode = "Recreate"});
  run_for(3min);
  EXPECT_THAT(condition_message(store, "web", "UpdateHeld"),
              testing::HasSubstr("other/beat in the last 6s"));
  EXPECT_THAT(disruptions(), IsEmpty());
  server.intercept = nullptr;
  EXPECT_TRUE(settles(web, 3min));
}

TEST_F(Updates, APodWhoseOwnerIsTooNewForTheCacheIsSized) {
  auto& web = running({.mode = "Initial"});
  start_warm().link().weather.watch_lag["replicasets"] = 1min;
  workloads.roll_out(web);
  EXPECT_TRUE(settles(web, web.start_time + 1s));
}

}  // namespace
}  // namespace plumb::model
