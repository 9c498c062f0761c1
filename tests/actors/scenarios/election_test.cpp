#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

/// A leader with some history, and a warm standby.
class Election : public Cluster {
 protected:
  Election() {
    run_for(150s);
    forget_calls();
  }

  /// Gives the leader something to write at every interval.
  void keep_growing() {
    web.usage = [](int, Duration elapsed) { return Size{{500}, mebibytes(elapsed / 1s * 10)}; };
  }

  std::vector<Audited> leaders_writes_by(const Process& process) const {
    return calls([&](const Audited& call) {
      return call.is_leaders_write() && call.sender == process.name();
    });
  }

  Workload& web = running();
  Process& first = start_warm();
  Process& second = start_warm();
};

TEST_F(Election, OneReplicaLeadsAndTheStandbyWritesNothing) {
  keep_growing();
  run_for(10min);
  EXPECT_EQ(leader(), &first);
  EXPECT_THAT(leaders_writes_by(first), testing::Not(IsEmpty()));
  EXPECT_THAT(leaders_writes_by(second), IsEmpty());
  EXPECT_EQ(first.metrics()(metric::leader_transitions).Value(), 1);
  EXPECT_TRUE(second.health().check_ready());
}

TEST_F(Election, TheStandbyRecommendsWithinASecondOfSigtermAndListsNothing) {
  first.terminate();
  ASSERT_TRUE(run_until([&] { return has_read_usage(second); }, 1s));
  EXPECT_FALSE(first.is_alive());
  run_for(1min);
  EXPECT_THAT(calls(&Call::is_list), IsEmpty());
}

TEST_F(Election, TheStandbyRecommendsWithinASecondOfTheLeaseRunningOut) {
  ASSERT_TRUE(run_until(
      [&] {
        return !server.audit.empty() && server.audit.back().is_write() &&
               server.audit.back().address == lease_address;
      },
      3s));
  first.kill();
  run_for(15s);
  EXPECT_FALSE(second.leads());
  EXPECT_TRUE(run_until([&] { return has_read_usage(second); }, 1s));
  EXPECT_THAT(calls(&Call::is_list), IsEmpty());
}

TEST_F(Election, ARetiringLeaderSavesWhatIsUnsaved) {
  refuse([](const Call& call) { return call.concerns(kinds::checkpoint); }, refusal(500));
  const auto before = saved().samples;
  run_for(1min);
  server.intercept = nullptr;
  first.terminate();
  ASSERT_TRUE(run_until([&] { return !first.is_alive(); }, 1s));
  EXPECT_EQ(saved().samples, before + web.replicas);
}

TEST_F(Election, ARetiringLeaderEndsInBoundedTimeWithoutAServer) {
  first.partition();
  first.terminate();
  EXPECT_TRUE(run_until([&] { return !first.is_alive(); }, 10s));
}

TEST_F(Election, ARetiringLeaderKeepsTheLeaseWhileAWriteOfUnknownFateCanLand) {
  server.stall = [](const Call& call) { return call.is_leaders_write() ? 6s : 0s; };
  first.link().weather.reply_loss = 1;
  workloads.oom_kill(workloads.pods_of(web).front());
  workloads.deploy({.name = "new"});
  run_for(20ms);
  first.link().weather.reply_loss = 0;
  server.stall = nullptr;
  first.terminate();
  ASSERT_TRUE(run_until([&] { return leader() == &second; }, 20s));
  forget_calls();
  run_for(10s);
  EXPECT_THAT(leaders_writes_by(first), IsEmpty());
}

TEST_F(Election, ALeaderWithNoCheckpointsToSaveHandsOverWithinASecondToo) {
  first.kill();
  second.kill();
  refuse([](const Call& call) { return call.address.plural.starts_with("query"); }, refusal(500));
  auto only_updates = settings;
  only_updates.recommender.reset();
  auto reads_prometheus = settings;
  reads_prometheus.recommender->prometheus.emplace();
  for (const auto& role : {only_updates, reads_prometheus}) {
    settings = role;
    auto& process = start();
    ASSERT_TRUE(run_until([&] { return process.leads(); }, 20s));
    run_for(1s);
    process.terminate();
    EXPECT_TRUE(run_until([&] { return lease_holder(store).empty(); }, 1s));
  }
}

TEST_F(Election, APollThatTheWatchOvertakesDoesNotHideARelease) {
  const auto stale = store.find(lease_address);
  refuse(
      [](const Call& call) {
        return call.address == lease_address && call.method == kube::Method::get;
      },
      {.status = 200, .body = stale->text});
  server.stall = [&](const Call& call) {
    const bool is_poll = call.address == lease_address && call.sender == second.name() &&
                         call.method == kube::Method::get;
    if (is_poll && first.is_alive()) first.terminate();
    return is_poll ? 200ms : 0ms;
  };
  ASSERT_TRUE(run_until([&] { return !first.is_alive(); }, 5s));
  EXPECT_TRUE(run_until([&] { return second.leads(); }, 1s));
}

TEST_F(Election, ARetiringStandbyLeavesTheLeaseAlone) {
  second.terminate();
  run_for(30s);
  EXPECT_FALSE(second.is_alive());
  EXPECT_EQ(leader(), &first);
}

TEST_F(Election, APartitionedLeaderStopsItsTreesBeforeTheLeasePassesOnAndStillServesReviews) {
  keep_growing();
  first.partition();
  run_for(10s);
  EXPECT_FALSE(first.leads());
  EXPECT_FALSE(second.leads());
  EXPECT_EQ(first.live_actors(), second.live_actors());
  ASSERT_TRUE(run_until([&] { return leader() == &second; }, 6s));

  second.kill();
  auto& sized = workloads.deploy({.name = "other", .mode = "Initial"});
  run_for(1min);
  EXPECT_THAT(workloads.pods_of(sized), SizeIs(2));
  EXPECT_GE(first.metrics()(metric::admitted_pods, {{"applied", "false"}}).Value(), 2);
  EXPECT_THAT(leaders_writes_by(first), IsEmpty());
}

TEST_F(Election, APartitionedLeaderWritesNothingOnItsReturnAndCanLeadAgain) {
  keep_growing();
  first.partition();
  run_for(25s);
  first.partition(false);
  run_for(3min);
  EXPECT_THAT(leaders_writes_by(first), IsEmpty());
  second.terminate();
  ASSERT_TRUE(run_until([&] { return leader() == &first; }, 1s));
  EXPECT_TRUE(run_until([&] { return !leaders_writes_by(first).empty(); }, 61s));
}

TEST_F(Election, AFrozenLeaderWritesNothingOnWakingAndCanLeadAgain) {
  keep_growing();
  first.freeze();
  run_for(2min);
  workloads.oom_kill(workloads.pods_of(web).front());
  first.thaw();
  run_for(3min);
  EXPECT_FALSE(first.leads());
  EXPECT_THAT(leaders_writes_by(first), IsEmpty());
  second.kill();
  EXPECT_TRUE(run_until([&] { return leader() == &first; }, 16s));
}

TEST_F(Election, ALeaderKeepsItsTermThroughLostRenewalReplies) {
  first.link().weather.reply_loss = 1;
  run_for(4s);
  first.link().weather.reply_loss = 0;
  run_for(1min);
  EXPECT_EQ(leader(), &first);
  EXPECT_EQ(first.metrics()(metric::leader_transitions).Value(), 1);
}

TEST_F(Election, ALeaderStepsDownAtOnceWhenTheLeaseIsGivenToAnother) {
  store.merge(lease_address, R"({"spec":{"holderIdentity":"somebody"}})");
  EXPECT_TRUE(run_until([&] { return !first.leads(); }, 100ms));
}

TEST_F(Election, DeletingTheLeaseNeverMakesTwoLeaders) {
  store.erase(lease_address);
  EXPECT_FALSE(run_until([&] { return first.leads() && second.leads(); }, 1min));
  EXPECT_NE(leader(), nullptr);
}

TEST_F(Election, AStandbyThatMayNotWatchTheLeaseTakesOverAtItsNextPoll) {
  refuse([](const Call& call) { return call.concerns(kinds::lease) && call.is_watch(); },
         refusal(403));
  server.collections.break_watches();
  run_for(10s);
  first.terminate();
  EXPECT_TRUE(run_until([&] { return leader() == &second; }, 5s));
}

TEST_F(Election, AStandbyWhoseClockIsAnHourAheadDoesNotTakeALiveLease) {
  start_warm({.clock_skew = 1h});
  run_for(5min);
  EXPECT_EQ(leader(), &first);
}

}  // namespace
}  // namespace plumb::model
