#include <malloc.h>

#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using tracing::DecisionLog;
using tracing::DecisionRecord;

class Decisions : public Cluster {
 protected:
  static std::vector<DecisionRecord> kept(Process& process, std::string_view reason) {
    auto records = process.tracer().decisions.read({}, 24h).records;
    std::erase_if(records, [&](const auto& one) { return one.decision.reason != reason; });
    return records;
  }

  static double failing(Process& process, const std::string& write) {
    return process.metrics()(metric::failing_writes, {{"write", write}}).Value();
  }
};

TEST_F(Decisions, AnOomKillIsTheTriggerOfAllThatFollowsWithoutTracing) {
  const auto& web = running({.mode = "Recreate"});
  auto& process = start();
  run_for(10min);
  const auto victim = workloads.pods_of(web).front();
  workloads.oom_kill(victim);
  run_for(2s);
  for (const auto* const reason : {"OomCounted", "TargetChanged", "Evict", "EvictedPod"}) {
    ASSERT_THAT(kept(process, reason), testing::Not(IsEmpty())) << reason;
    EXPECT_EQ(kept(process, reason).back().trigger.str(),
              fmt::format("Pod {}: container app was OOM-killed", victim));
  }
  EXPECT_THAT(kept(process, "TargetChanged").back().decision.detail,
              ContainsRegex("^app: memory [0-9.]+Mi -> [0-9.]+Gi \\(percentile .*, margin "));
  EXPECT_THAT(kept(process, "Evict").back().decision.detail,
              AllOf(HasSubstr(victim + ", because it was OOM-killed"),
                    ContainsRegex("app memory target [0-9.]+Gi, bounds [0-9]")));
  EXPECT_EQ(kept(process, "TargetChanged").front().trigger, "new usage samples");
  EXPECT_EQ(process.tracer().spans.added(), 0);
}

TEST_F(Decisions, AFleetThatIsSettledDecidesNothing) {
  run_fleet(3, {.mode = "Recreate"});
  auto& process = start();
  run_for(2h);
  EXPECT_THAT(process.tracer().decisions.read({}, 1h).records, IsEmpty());
}

TEST_F(Decisions, ATakeoverNamesBothHoldersAndTheGap) {
  auto& first = start_warm();
  auto& second = start_warm();
  run_for(1min);
  first.partition();
  ASSERT_TRUE(run_until([&] { return second.leads(); }, 1min));
  EXPECT_EQ(kept(first, "LeadingStopped").back().decision.detail,
            "the Lease could not be renewed in time");
  EXPECT_THAT(
      kept(second, "LeadingStarted").back().decision.detail,
      ContainsRegex(fmt::format("^{}.* took the Lease .*, 1[5-9].[0-9]s after {}.* last renewed it",
                                second.name(), first.name())));
}

TEST_F(Decisions, EachKindOfRefusedWriteCountsAsFailingUntilOneGoesThrough) {
  running({.mode = "Recreate"});
  refuse(
      [](const Call& call) {
        return call.subresource == "eviction" ||
               (call.is_write() && call.concerns(kinds::checkpoint));
      },
      {.status = 422, .body = R"({"message":"denied by policy"})"});
  auto& process = start();
  run_for(4min);
  for (int minute = 0; minute < 30; ++minute) {
    run_for(1min);
    ASSERT_EQ(failing(process, "eviction"), 1) << minute;
    ASSERT_EQ(failing(process, "checkpoint"), 1) << minute;
  }
  EXPECT_THAT(kept(process, "EvictionFailed").back().decision.detail,
              HasSubstr("denied by policy"));
  EXPECT_GT(kept(process, "RequestFailed").back().count, 1);
  server.intercept = {};
  run_for(10min);
  EXPECT_EQ(failing(process, "eviction") + failing(process, "checkpoint"), 0);
}

TEST_F(Decisions, ADeniedResizeCountsForAWhileAfterTheEvictionButAnInvalidOneNever) {
  auto& process = start();
  for (const auto& [name, message, count] :
       {std::tuple{"invalid", R"(Pod \"web\" is invalid: memory limits cannot be decreased)", 0},
        {"denied", R"(pods \"web\" is forbidden: ValidatingAdmissionPolicy denied request)", 1}}) {
    refuse([](const Call& call) { return call.subresource == "resize"; },
           {.status = 422, .body = fmt::format(R"({{"message":"{}"}})", message)});
    const auto evictions = kept(process, "EvictedPod").size();
    running({.name = name, .mode = "InPlaceOrRecreate"});
    ASSERT_TRUE(run_until([&] { return kept(process, "EvictedPod").size() > evictions; }, 10min));
    run_for(1min);
    EXPECT_EQ(failing(process, "resize"), count) << name;
    run_for(10min);
    EXPECT_EQ(failing(process, "resize"), 0) << name;
  }
}

TEST_F(Decisions, ALeaderThatLeavesSaysWhetherHistoryIsUnsaved) {
  running({});
  refuse([](const Call& call) { return call.is_write() && call.concerns(kinds::checkpoint); },
         {.status = 422});
  auto& process = start();
  run_for(5min);
  process.partition();
  run_for(20s);
  EXPECT_THAT(kept(process, "HistoryUnsaved"), SizeIs(1));
}

TEST_F(Decisions, UsageIsFreshOnlyWhileSamplesComeOrNoPodNeedsOne) {
  const auto age = [&](Process& process) {
    return to_seconds(process.tracer().clock.now().time_since_epoch()) -
           process.metrics()(metric::usage_read_at).Value();
  };
  auto& process = start();
  run_for(5min);
  EXPECT_LE(age(process), 61);
  running({});
  run_for(5min);
  EXPECT_LE(age(process), 61);
  refuse([](const Call& call) { return call.reads_usage(); },
         {.status = 200, .body = R"({"items":[]})"});
  run_for(12min);
  EXPECT_GT(age(process), 600);
  EXPECT_THAT(kept(process, "UsageMissing"), SizeIs(1));
}

class KeptDecisions : public testing::Test, public kube::Clock {
 protected:
  Time now() const override { return Time{elapsed}; }
  Uptime uptime() const override { return Uptime{elapsed}; }

  void add(const std::string& vpa, std::string detail, bool is_failure = false) {
    elapsed += 1ms;
    log.add({.at = now(),
             .vpa = {Name{"shop"}, Name{vpa}},
             .decision = {Name{"Reason"}, std::move(detail), is_failure},
             .trigger = Name{fmt::format("Pod {}-{} changed", vpa, elapsed.count())}});
  }

  tracing::DecisionPage page_of(std::string_view vpa) const {
    return log.read({Name{"shop"}, Name{vpa}}, 24h);
  }

  Duration elapsed = 1h;
  DecisionLog log{*this};
};

TEST_F(KeptDecisions, OneNoisyVpaFlushesOnlyItsOwn) {
  add("quiet", "once");
  for (int number = 0; number < 50'000; ++number) add("noisy", fmt::format("{:200}", number));
  EXPECT_THAT(page_of("quiet").records, SizeIs(1));
  EXPECT_EQ(page_of("quiet").complete_since, page_of("quiet").replica_started);
  const auto noisy = page_of("noisy");
  EXPECT_EQ(noisy.complete_since + 1ms, noisy.records.front().at);
  EXPECT_EQ(noisy.records.back().at, now());
}

TEST_F(KeptDecisions, AFullLogStaysWithinItsMemoryAndSaysHowFarBackItReaches) {
  const auto before = mallinfo2().uordblks;
  for (int number = 0; number < 60'000; ++number)
    add(fmt::format("vpa-{}", number % 20'000), fmt::format("{:{}}", number, number % 300));
  EXPECT_LE(log.bytes(), DecisionLog::usual_capacity);
  EXPECT_LE(mallinfo2().uordblks, before + DecisionLog::usual_capacity);
  const auto all = log.read({}, 24h);
  EXPECT_GT(all.records.size(), 5'000);
  EXPECT_EQ(all.complete_since + 1ms, all.records.front().at);
  elapsed += DecisionLog::kept_for + 1s;
  add("late", "");
  EXPECT_LT(log.bytes(), 1000);
}

TEST_F(KeptDecisions, RetriesAreKeptOnceButADecisionThatReturnsIsNew) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    for (const std::string pod : {"a", "b"})
      add("retried", fmt::format("evict {}; bound {}", pod, attempt));
    for (const std::string pod : {"a", "b"}) add("retried", "refused " + pod, true);
    add("swinging", "up");
    add("swinging", "down");
  }
  const auto retried = page_of("retried").records;
  ASSERT_THAT(retried, SizeIs(4));
  EXPECT_EQ(retried[1].count, 3);
  EXPECT_EQ(retried[1].at - retried[1].first_at, 12ms);
  EXPECT_THAT(page_of("swinging").records, SizeIs(6));
}

}  // namespace
}  // namespace plumb::model
