#include "cli/replay/replay.hpp"

#include <gmock/gmock.h>

#include "tests/unit/sizing/history_case.hpp"

namespace plumb::cli {
namespace {

const ReplayRules both_estimators{
    .estimators = {sizing::Estimator::histogram, sizing::Estimator::adaptive}};

TEST(Scores, CountWorkloadsEquallyAndGuardsBySize) {
  const PerResource<Amount> floor{{25}, {250}};
  std::vector<ScoreSums> all_sums(3, ScoreSums{.interval = 24h * 7 / 4});
  all_sums[0].add({{}, {{10}, {100}}}, 2, {Amount{50}, Amount{250}}, floor);
  all_sums[0].add({{}, {{10}, {100}}}, 2, {Amount{50}, Amount{250}}, floor);
  for (const std::int64_t day : {2, 2, 2, 5}) {
    all_sums[1].add({{}, {{1000}, {day == 2 ? 1100 : 700}}}, day, {Amount{500}, Amount{1000}},
                    floor);
  }
  for (auto& sums : all_sums) sums.rounds = sums.samples;
  all_sums[1].resizes = 3;

  const auto scores = score(all_sums);
  EXPECT_EQ(scores.workloads, 2);
  EXPECT_NEAR(scores.reserved.cpu, 1, 1e-12);
  EXPECT_NEAR(scores.reserved.memory, 1, 1e-12);
  EXPECT_DOUBLE_EQ(scores.cpu_shortfall_percent, 25);
  EXPECT_DOUBLE_EQ(scores.overrun_days_percent, 100.0 / 3);
  EXPECT_DOUBLE_EQ(scores.resizes_per_week, 2);
  EXPECT_DOUBLE_EQ(scores.fleet_reserved.cpu, 2100.0 / 4050);
  EXPECT_DOUBLE_EQ(scores.fleet_cpu_shortfall_percent, 100 * 2000.0 / 4020);
  EXPECT_DOUBLE_EQ(scores.overrun_samples_percent, 50);
}

TEST(Replays, ScoreASampleAgainstTheRequestFromBeforeIt) {
  Replay replay{both_estimators};
  const auto feed = [&](Duration age, std::int64_t memory) {
    const Reading reading{objects::new_year + age, {{500}, objects::mebibytes(memory)}};
    return objects::must(replay.add("web", reading)).value();
  };
  EXPECT_EQ(feed(0h, 500).requests[0], PerResource<Amount>{});
  for (auto age = 1h; age < 48h; ++age) EXPECT_FALSE(feed(age, 500).is_scored);
  const auto spike = feed(48h, 2000);
  EXPECT_TRUE(spike.is_scored);
  EXPECT_EQ(spike.requests[0], (PerResource<Amount>{{587}, {628694953}}));
  for (const auto& request : feed(49h, 2000).requests) {
    EXPECT_GT(request.memory, objects::mebibytes(2000));
  }
  for (const auto& scores : replay.scores()) {
    EXPECT_DOUBLE_EQ(scores.overrun_samples_percent, 50);
    EXPECT_DOUBLE_EQ(scores.resizes_per_week, 7 * 24 / 2.0);
  }
}

}  // namespace
}  // namespace plumb::cli
