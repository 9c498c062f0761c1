#include <malloc.h>

#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

/// The parameter names one of the leader's trees.
class Supervision : public Cluster, public testing::WithParamInterface<std::string> {
 protected:
  Supervision() { settings.allows_fault_injection = true; }

  void inject_fault(bool is_on = true) {
    store.merge(address_of(kinds::vpa, "web"),
                fmt::format(R"({{"metadata":{{"annotations":{{"plumb.vpa/inject-fault":"{}"}}}}}})",
                            is_on ? GetParam() : ""));
  }

  static double restarts(Process& process) {
    return process.metrics()(metric::actor_restarts, {{"actor", "vpa_" + GetParam()}}).Value();
  }
};

INSTANTIATE_TEST_SUITE_P(, Supervision, testing::Values("recommender", "updater"),
                         [](const auto& tree) { return tree.param; });

TEST_P(Supervision, AnActorThatThrowsIsRestartedWithBackOffAndCounted) {
  running({.mode = "Recreate"});
  auto& process = start_warm();
  inject_fault();
  run_for(4s);
  EXPECT_EQ(restarts(process), 4);
  run_for(1min);
  EXPECT_EQ(restarts(process), 8);
  run_for(10min);
  EXPECT_EQ(restarts(process), 18);
}

TEST_P(Supervision, AnActorThatThrowsHarmsNoOther) {
  running({.mode = "Recreate"});
  const auto& other = running({.name = "other", .mode = "Recreate"});
  inject_fault();
  auto& process = start();
  run_for(10min);
  EXPECT_TRUE(workloads.runs_at(other, target("other")));
  EXPECT_EQ(saved("other-app").samples, 20);
  EXPECT_EQ(process.metrics()(metric::leader_transitions).Value(), 1);
  EXPECT_TRUE(process.health().check_alive());
}

TEST_P(Supervision, ARestartedActorCarriesOnFromItsCheckpoint) {
  auto& web = running({.mode = "Recreate"});
  start();
  run_for(10min);
  const auto before = target();
  const auto samples = saved().samples;
  web.usage = Workload::steady({{10}, mebibytes(10)});
  inject_fault();
  run_for(2min);
  inject_fault(false);
  run_for(3min);
  EXPECT_EQ(target(), before);
  EXPECT_GT(saved().samples, samples);
}

TEST_P(Supervision, TheAnnotationDoesNothingUnlessFaultsAreAllowed) {
  settings.allows_fault_injection = false;
  running({.mode = "Recreate"});
  inject_fault();
  EXPECT_EQ(restarts(start_warm()), 0);
}

TEST_P(Supervision, HealthFailsWhileATreeIsStuck) {
  running({.mode = "Recreate"});
  auto& process = start_warm();
  process.jam("vpa_" + GetParam());
  ASSERT_TRUE(run_until([&] { return !process.health().check_alive(); }, 6min));
  EXPECT_THAT(process.health().check_alive().error().message, testing::EndsWith(GetParam()));
  process.jam("");
  EXPECT_TRUE(run_until([&] { return process.health().check_alive().has_value(); }, 1s));
}

using LongRun = Cluster;

struct Footprint {
  double names = static_cast<double>(Name::population());
  /// Zero under a sanitizer, which has a heap of its own.
  double heap = static_cast<double>(mallinfo2().uordblks);
};

TEST_F(LongRun, AWeekOfRolloutsAndJobsLeavesNothingBehind) {
  settings.election.reset();
  settings.webhook.reset();
  settings.updater->needs_webhook_lease = settings.updater->checks_webhook = false;
  settings.recommender->interval = settings.updater->interval = 5min;
  auto& web = running({.replicas = 4, .mode = "InPlaceOrRecreate"});
  auto& report = running({.name = "report", .replicas = 1, .kind = &kinds::cron_job});
  auto& unclaimed = running({.name = "unclaimed"});
  store.erase(address_of(kinds::vpa, "unclaimed"));
  time.every(1min, [&] { workloads.run_job(report, 50s); });
  time.every(1h, [&] {
    workloads.roll_out(web);
    workloads.roll_out(unclaimed);
    for (const auto& event : store.list(address_of(kinds::event))) store.erase(event->address);
    store.compact();
    forget_calls();
  });
  run_for(30s);
  const Footprint at_start;
  auto& process = start();
  run_for(24h);
  const Footprint first_day;
  const auto actors = process.live_actors();
  run_for(24h * 6);
  const Footprint last_day;

  EXPECT_GT(saved("report-app").samples, 1000);
  EXPECT_GT(referee.disruptions(), 600);
  EXPECT_EQ(process.live_actors(), actors);
  EXPECT_LE(last_day.names, first_day.names * 1.1);
  EXPECT_LE(last_day.heap - at_start.heap, (first_day.heap - at_start.heap) * 1.1);
}

TEST_F(LongRun, AHundredTermsLeaveNoActorBehind) {
  running({.mode = "Recreate"});
  auto& process = start_warm();
  const auto actors = process.live_actors();
  for (int term = 0; term < 100; ++term) {
    process.partition();
    ASSERT_TRUE(run_until([&] { return !process.leads(); }, 11s));
    process.partition(false);
    ASSERT_TRUE(run_until([&] { return process.leads(); }, 10s));
    run_for(1s);
  }
  EXPECT_EQ(process.live_actors(), actors);
}

}  // namespace
}  // namespace plumb::model
