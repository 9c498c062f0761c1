#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

using ApiTrouble = Cluster;

bool any_call(const Call&) { return true; }
bool lists_pods(const Call& call) { return call.is_list() && call.concerns(kinds::pod); }
bool patches_status(const Call& call) { return call.subresource == "status"; }
bool is_rate_limited(const Call& call) { return !call.is_watch() && !call.concerns(kinds::lease); }

std::vector<double> seconds_between(const std::vector<Audited>& calls) {
  std::vector<double> gaps;
  for (std::size_t next = 1; next < calls.size(); ++next) {
    gaps.push_back(to_seconds(calls[next].at - calls[next - 1].at));
  }
  return gaps;
}

kube::Response too_many_requests(Duration retry_after) {
  auto response = refusal(429);
  response.retry_after = retry_after;
  return response;
}

TEST_F(ApiTrouble, AListInManyPagesIsReadWhole) {
  server.collections.largest_page = 3;
  run_fleet(10);
  start_warm();
  EXPECT_THAT(calls(lists_pods), SizeIs(4));
  EXPECT_THAT(writes_to(kinds::checkpoint), SizeIs(10));
}

TEST_F(ApiTrouble, AWatchThatEndsIsResumedFromItsBookmarkWithoutAList) {
  running();
  start_warm();
  forget_calls();
  time.after(90s, [&] { store.compact(); });
  run_for(125s);
  server.collections.break_watches();
  run_for(30min);
  EXPECT_THAT(calls(&Call::is_list), IsEmpty());
}

TEST_F(ApiTrouble, TheListAfterAnExpiredWatchRepairsMissedDeletions) {
  const auto& web = running();
  start_warm();
  ASSERT_EQ(condition_message(store, "web", "NoPodsMatched"), "");
  server.go_down(3s);
  for (const auto& pod : workloads.pods_of(web)) store.erase(address_of(kinds::pod, pod));
  store.compact();
  EXPECT_TRUE(
      run_until([&] { return !condition_message(store, "web", "NoPodsMatched").empty(); }, 13s));
  EXPECT_THAT(calls(lists_pods), SizeIs(2));
}

TEST_F(ApiTrouble, RetryAfterIsHonoured) {
  running();
  for (const auto refused : {lists_pods, patches_status}) {
    refuse(refused, too_many_requests(8s));
    auto& process = start();
    run_for(50s);
    EXPECT_THAT(seconds_between(calls(refused)),
                testing::AllOf(SizeIs(6), testing::Each(testing::Ge(8))));
    process.kill();
    store.erase(lease_address);
    forget_calls();
  }
}

TEST_F(ApiTrouble, BackOffGrowsToFiveSecondsAndNoFurther) {
  refuse(lists_pods, refusal(500));
  start();
  run_for(10min);
  const auto gaps = seconds_between(calls(lists_pods));
  ASSERT_GT(gaps.size(), 100);
  EXPECT_LT(gaps.front(), 0.3);
  EXPECT_THAT(std::vector(gaps.begin() + 5, gaps.end()),
              testing::Each(testing::DoubleNear(3.75, 1.26)));
}

TEST_F(ApiTrouble, FailingWritesOfAWholeFleetMakeNoRetryStorm) {
  run_fleet(100);
  refuse(&Call::is_leaders_write, refusal(503));
  start();
  run_for(20s);
  forget_calls();
  run_for(1min);
  EXPECT_LE(calls(&Call::is_leaders_write).size(), 60);

  server.intercept = nullptr;
  run_for(10s);
  EXPECT_THAT(writes_to(kinds::vpa), SizeIs(100));
}

TEST_F(ApiTrouble, OomKillsDuringAnOutageMakeNoRetryStormAndAreSavedAfterIt) {
  const auto& web = running();
  start_warm();
  refuse(&Call::is_leaders_write, refusal(503));
  workloads.oom_kill(workloads.pods_of(web).front());
  forget_calls();
  run_for(1min);
  EXPECT_LE(calls(&Call::is_leaders_write).size(), 60);
  server.intercept = nullptr;
  EXPECT_TRUE(run_until([&] { return saved().highest_peak > mebibytes(720); }, 6s));
}

TEST_F(ApiTrouble, WorkResumesWithinTenSecondsOfARestartedServer) {
  running();
  start_warm();
  start_warm();
  const auto before = target();
  forget_calls();
  server.go_down(5min);
  workloads.deploy({.name = "new"});
  store.compact();
  run_for(5min);
  const auto watches = 17;
  EXPECT_LT(server.audit.size(), (5min / 2500ms) * 2 * watches);
  forget_calls();
  run_for(10s);
  ASSERT_NE(leader(), nullptr);
  EXPECT_TRUE(has_read_usage(*leader()));
  EXPECT_THAT(writes_to(kinds::vpa),
              testing::Contains(testing::Field(&Call::address, address_of(kinds::vpa, "new"))));
  EXPECT_EQ(target(), before);
}

TEST_F(ApiTrouble, NoRecommendationIsWithdrawnOrLoweredWhileTheMetricsApiIsDown) {
  running();
  auto& first = start_warm();
  run_for(5min);
  const auto before = target();
  refuse(&Call::reads_usage, refusal(503));
  run_for(1h);
  first.kill();
  auto& second = start();
  run_for(1h);
  EXPECT_EQ(target(), before);
  server.intercept = nullptr;
  EXPECT_TRUE(run_until([&] { return has_read_usage(second); }, 10s));
}

TEST_F(ApiTrouble, RequestsKeepToTheRateLimitAndTheLeaseIsOutsideIt) {
  only_recommend();
  settings.api = {.requests_per_second = 2, .burst = 5};
  run_fleet(200);
  auto& process = start();
  run_for(1min);
  EXPECT_NEAR(static_cast<double>(calls(is_rate_limited).size()), 5 + 2 * 60, 2);
  const auto renewals =
      calls([](const Audited& call) { return call.is_write() && call.address == lease_address; });
  EXPECT_THAT(seconds_between(renewals), testing::Each(testing::DoubleNear(2, 0.01)));
  EXPECT_EQ(process.metrics()(metric::leader_transitions).Value(), 1);
}

TEST_F(ApiTrouble, TheRateRisesUntilTheServerRefusesRequests) {
  only_recommend();
  settings.api = {.burst = 1, .may_rise = true};
  run_fleet(300);
  auto& process = start();
  const auto& rate = process.metrics()(metric::api_rate);
  ASSERT_TRUE(run_until([&] { return rate.Value() > 150; }, 3s));
  refuse(&Call::is_leaders_write, too_many_requests(1s));
  run_for(50ms);
  EXPECT_LT(rate.Value(), 80);
  server.intercept = nullptr;
  EXPECT_TRUE(run_until([&] { return writes_to(kinds::vpa).size() >= 300; }, 15s));
}

TEST_F(ApiTrouble, APodDisruptionBudgetDoesNotLowerTheRate) {
  running({.mode = "Recreate", .min_available = 2});
  auto& process = start();
  run_for(5min);
  EXPECT_THAT(calls([](const Audited& call) { return call.status == 429; }),
              testing::Not(IsEmpty()));
  EXPECT_EQ(process.metrics()(metric::api_rate).Value(), 50);
}

TEST_F(ApiTrouble, ASlowServerMakesQueuesMergeInsteadOfGrow) {
  only_recommend();
  settings.recommender->interval = 15s;
  settings.writes_in_flight = 1;
  const Workload::Usage doubling = [](int, Duration elapsed) {
    return Size{{10 << std::min(elapsed / 15s, 12L)}, mebibytes(600)};
  };
  run_fleet(30, {.replicas = 1, .usage = doubling});
  server.stall = [](const Call& call) { return call.is_leaders_write() ? 5s : 0s; };
  auto& process = start();
  run_for(3min);
  EXPECT_LE(process.metrics()(metric::api_queue).Value(), 2);

  server.stall = nullptr;
  forget_calls();
  run_for(10s);
  EXPECT_THAT(calls(patches_status), SizeIs(testing::AllOf(testing::Ge(29), testing::Le(60))));
  EXPECT_EQ(target("app-0"), target("app-29"));
}

TEST_F(ApiTrouble, AnUnreachableServerFailsNoHealthCheck) {
  running();
  auto& process = start_warm();
  process.partition();
  EXPECT_FALSE(run_until([&] { return !process.health().check_alive(); }, 20min));
  process.partition(false);
  refuse(any_call, refusal(500));
  EXPECT_FALSE(run_until([&] { return !process.health().check_alive(); }, 20min));
}

TEST_F(ApiTrouble, AnUnreachableServerFailsNoHealthCheckWithoutAnElection) {
  settings.election.reset();
  running();
  auto& process = start_warm();
  process.partition();
  EXPECT_FALSE(run_until([&] { return !process.health().check_alive(); }, 20min));
}

TEST_F(ApiTrouble, AReplicaIsNotReadyAndDoesNotCampaignUntilEveryCacheIsWhole) {
  refuse(lists_pods, refusal(500));
  auto& process = start();
  run_for(1min);
  EXPECT_EQ(process.health().check_ready().error().message, "waiting for the list of pods");
  EXPECT_EQ(lease_holder(store), "");
  server.intercept = nullptr;
  EXPECT_TRUE(run_until([&] { return process.health().check_ready() && process.leads(); }, 6s));
}

}  // namespace
}  // namespace plumb::model
