#include <gmock/gmock.h>

#include "cli/replay/replay.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::cli {
namespace {

using Requests = PerResource<Amount>;

/// Replays one workload through the histogram, in steps of five minutes.
class WorkloadReplay : public testing::Test {
 protected:
  /// What the histogram recommends for `usual`.
  static constexpr Requests target{{587}, {628694953}};
  static constexpr Requests usual{{500}, objects::mebibytes(500)};
  static constexpr Requests large{{4000}, objects::mebibytes(4096)};

  static KnownRequests known(const Requests& requests) { return {requests.cpu, requests.memory}; }

  /// Returns the request that the reading is scored against.
  Requests feed(Duration age, std::string_view pod, const Requests& used = usual,
                const KnownRequests& requested = {}) {
    if (!replay) replay.emplace(rules);
    const Reading reading{objects::new_year + age, used, requested, Name{pod}, is_job};
    return objects::must(replay->add("web", reading)).value().requests[0];
  }

  /// The age of the first sample at which pods that really had `large` have less.
  Duration first_decrease(Duration step = 5min) {
    replay.reset();
    feed(0s, "a", usual, known(large));
    auto age = step;
    while (age < 100h && feed(age, "a", usual, known(large)) == large) age += step;
    return age;
  }

  /// A decrease is due at any age, so that only the rules for decreases delay it.
  ReplayRules rules{.updates = {.lifetime_threshold = 0s},
                    .estimators = {sizing::Estimator::histogram},
                    .warm_up = 1h};
  bool is_job = false;
  std::optional<Replay> replay;
};

TEST_F(WorkloadReplay, ScoresActualRequestsOnlyWhereTheyAreKnown) {
  for (Duration age{}; age < 3h; age += 5min) {
    const auto memory = age < 2h ? std::nullopt : std::optional{objects::mebibytes(400)};
    feed(age, "", usual, {std::nullopt, memory});
  }
  const auto actual = replay->actual_scores().value();
  EXPECT_EQ(replay->scores()[0].samples, 24);
  EXPECT_EQ(actual.counts.cpu, (ScoredCounts{0, 0}));
  EXPECT_EQ(actual.counts.memory, (ScoredCounts{1, 12}));
  EXPECT_DOUBLE_EQ(actual.reserved.memory, 0.8);
  EXPECT_EQ(actual.overrun_samples_percent, 100);
  EXPECT_EQ(actual.cpu_shortfall_percent, 0);
  EXPECT_EQ(actual.resizes_per_week, 0);
}

TEST_F(WorkloadReplay, HasNoActualScoresIfRequestsAreKnownOnlyInTheWarmUp) {
  feed(0s, "", usual, known(large));
  feed(1h, "");
  EXPECT_EQ(replay->actual_scores(), std::nullopt);
}

TEST_F(WorkloadReplay, CountsARolloutOfNewRequestsAsOneResize) {
  for (Duration age{}; age < 25h; age += 5min) {
    for (int pod = 0; pod < 3; ++pod) {
      const bool is_new = age >= 10h + pod * 30min;
      const auto requested = age == 5h ? KnownRequests{} : known(is_new ? target : large);
      feed(age, fmt::format("{}-{}", is_new ? "new" : "old", pod), usual, requested);
    }
  }
  replay->finish();
  EXPECT_DOUBLE_EQ(replay->actual_scores().value().resizes_per_week, 2016.0 / 287);
}

TEST_F(WorkloadReplay, ScoresEachPodAgainstOneRequestAndCountsWorkloadTime) {
  rules.warm_up = 24h;
  rules.updates = {};
  // The second run has pods whose samples are not taken at the same time.
  for (const Duration offset : {0s, 70s}) {
    replay.reset();
    for (Duration age{}; age < 72h; age += 5min) {
      const bool is_last = age == 72h - 5min;
      const auto first = feed(age, "a");
      const std::array others{feed(age + offset, "b", is_last ? large : usual),
                              feed(age + 2 * offset, "c")};
      if (age >= rules.warm_up) {
        EXPECT_THAT(others, testing::Each(first));
      }
    }
    replay->finish();
    const auto scores = replay->scores()[0];
    EXPECT_EQ(scores.workloads, 1);
    EXPECT_EQ(scores.samples, 3 * 576);
    EXPECT_DOUBLE_EQ(scores.overrun_days_percent, 50);
    EXPECT_DOUBLE_EQ(scores.overrun_samples_percent, 100.0 / (3 * 576));
    EXPECT_DOUBLE_EQ(scores.resizes_per_week, 3.5);
  }
}

TEST_F(WorkloadReplay, DoesNotAverageThePods) {
  for (const auto* const pod : {"a", "b"}) feed(0s, pod, {{10}, objects::mebibytes(10)});
  feed(0s, "c");
  EXPECT_EQ(feed(5min, "a"), target);
}

TEST(ReplayedVpas, ForgetPodsThatAreGone) {
  const sizing::UpdateRules updates;
  ReplayedVpa vpa{{}, updates, sizing::DecreaseRules{}};
  Rounds rounds;
  for (int step = 0; step < 1000; ++step) {
    const Name pod{fmt::format("web-{}", step / 2)};
    rounds.add({.at = objects::new_year + step * 5min, .used = {{500}, {1 << 30}}, .pod = pod});
    rounds.close();
    vpa.see(rounds.current());
  }
  const auto& recommender = vpa.recommender();
  EXPECT_EQ(rounds.current().pods.size(), 2);
  EXPECT_EQ(recommender.history().containers().begin()->memory().windows().size(), 2);
  EXPECT_EQ(recommender.size_keeper()->recent_use()->pods.size(), 2);
}

TEST_F(WorkloadReplay, LowersActualRequestsAfterTheHistoryAndTheTrial) {
  EXPECT_EQ(first_decrease(), 5min);
  rules.decreases.emplace();
  EXPECT_EQ(first_decrease(), 24h + 30min + 5min);
  EXPECT_EQ(feed(25h, "a"), target);
  EXPECT_EQ(first_decrease(1h), 26h);
  rules.decreases = {.min_history = 2h, .trial_duration = 3h};
  EXPECT_EQ(first_decrease(), 5h + 5min);
  rules.decreases = {.min_history = 2h, .trial_duration = 0s};
  EXPECT_EQ(first_decrease(), 2h + 5min);
}

TEST_F(WorkloadReplay, CountsTheTimeBetweenTheRunsOfAJobAsHistory) {
  rules.decreases = {.min_history = 6h, .trial_duration = 0s};
  for (const bool runs_as_job : {true, false}) {
    is_job = runs_as_job;
    replay.reset();
    Requests last;
    for (int run = 0; run <= 6; ++run) {
      for (const auto age : {0min, 5min, 10min})
        last = feed(run * 1h + age, fmt::format("run-{}", run), usual, known(large));
    }
    EXPECT_EQ(last, is_job ? target : large);
  }
}

TEST_F(WorkloadReplay, RaisesARequestAtOnceUnderTheRulesForDecreases) {
  rules.decreases.emplace();
  const auto small = known({{50}, objects::mebibytes(100)});
  feed(0s, "a", usual, small);
  feed(5min, "a", usual, small);
  EXPECT_EQ(feed(10min, "a", usual, small), target);
}

TEST_F(WorkloadReplay, KeepsTheSharedRequestAtTheUsageOfTheBusiestPod) {
  rules.decreases = {.min_history = 13h, .trial_duration = 0s};
  const Requests busy{{2000}, objects::mebibytes(2048)};
  Requests last;
  for (Duration age{}; age < 14h; age += 5min) {
    for (int pod = 0; pod < 30; ++pod)
      last = feed(age, std::to_string(pod), pod == 7 ? busy : usual, known(large));
  }
  EXPECT_EQ(last, busy);
}

}  // namespace
}  // namespace plumb::cli
