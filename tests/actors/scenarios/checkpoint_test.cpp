#include <set>

#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

class Checkpoints : public Cluster {
 protected:
  Checkpoints() { only_recommend(); }

  CheckpointSettings& pace() { return settings.recommender->checkpoints; }

  /// Runs until the first saves, which are all urgent, are over.
  Process& start_with_fleet(int size) {
    run_fleet(size);
    auto& process = start();
    run_for(3min - 1s);
    return process;
  }

  /// How many different checkpoints are written in that time.
  std::size_t saved_during(Duration span) {
    forget_calls();
    run_for(span);
    std::set<std::string> names;
    for (const auto& call : writes_to(kinds::checkpoint)) names.insert(call.address.name);
    return names.size();
  }

  void plant(const std::string& name, std::string_view vpa, std::string_view version = "v3") {
    const auto address = address_of(kinds::checkpoint, name);
    store.put(address, {});
    store.merge(address, fmt::format(R"({{"spec":{{"vpaObjectName":"{}","containerName":"app"}},)"
                                     R"("status":{{"version":"{}"}}}})",
                                     vpa, version));
  }
};

TEST_F(Checkpoints, FiftyVpasAreAllSavedEachInterval) {
  start_with_fleet(50);
  for (int interval = 0; interval < 5; ++interval) EXPECT_EQ(saved_during(1min), 50);
}

TEST_F(Checkpoints, ALargerFleetIsSavedWithinHalfAnHourAndNoFaster) {
  constexpr int fleet = 2000;
  settings.recommender->interval = 5min;
  auto& process = start_with_fleet(fleet);
  run_for(12min);
  EXPECT_EQ(saved_during(30min), fleet);
  EXPECT_LT(writes_to(kinds::checkpoint).size(), fleet * 5 / 4);
  EXPECT_NEAR(process.metrics()(metric::oldest_unsaved).Value(), to_seconds(25min),
              to_seconds(5min));
}

TEST_F(Checkpoints, SavingStopsAtTheTimeoutOfEachInterval) {
  pace() = {.time_per_interval = 5s, .least_per_interval = 0};
  settings.writes_in_flight = 1;
  start_with_fleet(40);
  server.stall = [](const Call& call) { return call.concerns(kinds::checkpoint) ? 1s : 0s; };
  EXPECT_EQ(saved_during(1min), 5);
  EXPECT_EQ(saved_during(8min), 40);
}

TEST_F(Checkpoints, TheMinimumIsSavedEvenPastTheTimeout) {
  pace() = {.time_per_interval = 5s, .least_per_interval = 12};
  settings.writes_in_flight = 1;
  start_with_fleet(40);
  server.stall = [](const Call& call) { return call.concerns(kinds::checkpoint) ? 1s : 0s; };
  EXPECT_EQ(saved_during(1min), 12);
}

TEST_F(Checkpoints, OneThatHasNotChangedIsNotWritten) {
  workloads.tear_down(running());
  start();
  run_for(2min);
  EXPECT_EQ(saved_during(10min), 0);
}

TEST_F(Checkpoints, ANameThatAnotherVpaHasTakenIsLeftToIt) {
  running();
  running({.name = "other"});
  store.merge(address_of(kinds::vpa, "other"), R"({"spec":{"recommenders":[{"name":"theirs"}]}})");
  plant("web-app", "other");
  const auto theirs = store.find(address_of(kinds::checkpoint, "web-app"));
  start_warm().kill();
  start();
  run_for(3min);
  EXPECT_EQ(store.find(theirs->address), theirs);
  const auto all = store.list(address_of(kinds::checkpoint));
  ASSERT_THAT(all, SizeIs(2));
  EXPECT_GE(saved_in(all.back()).samples, 8);
}

TEST_F(Checkpoints, OneThatCannotBeReadIsReportedAndLeftAloneUntilItIsDeleted) {
  running();
  plant("web-app", "web", "v4");
  auto& process = start();
  EXPECT_EQ(saved_during(10min), 0);
  EXPECT_EQ(process.metrics()(metric::rejected_checkpoints).Value(), 1);
  EXPECT_THAT(writes_to(kinds::event), SizeIs(1));
  EXPECT_THAT(condition_message(store, "web", "CheckpointUnreadable"), testing::HasSubstr("v4"));
  store.erase(address_of(kinds::checkpoint, "web-app"));
  run_for(30s);
  EXPECT_GE(saved().samples, 20);
  EXPECT_EQ(condition_message(store, "web", "CheckpointUnreadable"), "");
}

TEST_F(Checkpoints, SavesResumeWithAllTheHistoryAfterEtcdIsRestored) {
  running();
  start();
  run_for(2min);
  const auto snapshot = store.list(address_of(kinds::checkpoint));
  run_for(5min);
  const auto before = saved().samples;
  store.restore(address_of(kinds::checkpoint), snapshot);
  server.go_down(1s);
  EXPECT_EQ(saved_during(90s), 1);
  EXPECT_GT(saved().samples, before);
  EXPECT_LT(calls([](const Call& call) { return call.address.name == "web-app"; }).size(), 6);
}

TEST_F(Checkpoints, OneThatAlwaysConflictsIsTriedWithPauses) {
  start_with_fleet(5);
  const auto is_contested = [](const Call& call) {
    return call.is_write() && call.address.name == "app-0-app";
  };
  int edits = 0;
  server.intercept = [&](const Call& call) {
    if (is_contested(call))
      store.merge(call.address,
                  fmt::format(R"({{"metadata":{{"labels":{{"a":"{}"}}}}}})", ++edits));
    return std::nullopt;
  };
  EXPECT_EQ(saved_during(1min), 4);
  EXPECT_THAT(edits, testing::AllOf(testing::Gt(5), testing::Lt(30)));
}

TEST_F(Checkpoints, OneThatIsDeletedIsWrittenAgainWithAllItsHistory) {
  running();
  start();
  run_for(150s);
  const auto before = saved().samples;
  store.erase(address_of(kinds::checkpoint, "web-app"));
  run_for(1min);
  EXPECT_EQ(saved().samples, before + 2);
}

TEST_F(Checkpoints, OneThatTheServerRefusesIsTriedOnceAnIntervalAndHoldsUpNoOther) {
  start_with_fleet(5);
  const auto is_cursed = [](const Call& call) {
    return call.is_write() && call.address.name == "app-0-app";
  };
  for (const int status : {403, 422}) {
    refuse(is_cursed, refusal(status));
    for (int interval = 0; interval < 3; ++interval) {
      EXPECT_EQ(saved_during(1min), 4);
      EXPECT_THAT(calls(is_cursed), SizeIs(1));
    }
  }
}

TEST_F(Checkpoints, TheAgeOfTheOldestUnsavedChangeGrowsWhileWritesFail) {
  auto& process = start_with_fleet(5);
  refuse([](const Call& call) { return call.concerns(kinds::checkpoint); }, refusal(500));
  run_for(10min);
  EXPECT_NEAR(process.metrics()(metric::oldest_unsaved).Value(), to_seconds(10min), 10);
  server.intercept = nullptr;
  run_for(10s);
  EXPECT_EQ(process.metrics()(metric::oldest_unsaved).Value(), 0);
}

TEST_F(Checkpoints, AnOrphanIsDeletedButNotOneWhoseVpaTheCacheHasYetToSee) {
  start_warm().link().weather.watch_lag["verticalpodautoscalers"] = 1h;
  workloads.create_vpa({.name = "unseen"});
  plant("unseen-app", "unseen");
  plant("gone-app", "gone");
  run_for(11min);
  EXPECT_EQ(store.find(address_of(kinds::checkpoint, "gone-app")), nullptr);
  EXPECT_NE(store.find(address_of(kinds::checkpoint, "unseen-app")), nullptr);
}

}  // namespace
}  // namespace plumb::model
