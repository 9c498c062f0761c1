#include <gmock/gmock.h>

#include "tests/unit/sizing/hpa/hpa_fit_case.hpp"

namespace plumb::objects {
namespace {

using testing::HasSubstr;

TEST_F(HpaFit, AfterADayOfSteadyDemandTheHpaCanScaleInAgain) {
  interval = rules.sample_stands_for = 5min;
  run("1/", {cpu_utilization(50)});
  read({{100}}, 300);
  fail_over();
  EXPECT_EQ(updated(), "150m/");
  // Each pod uses its 50m without any traffic.
  scale_to(10);
  for (int round = 0; round < 10; ++round) run_hpa({50 * std::ssize(pods)});
  EXPECT_EQ(pods.size(), 2);
}

TEST_F(HpaFit, ANewWorkloadsWarmUpCountsOnlyUntilAPodIsWarm) {
  interval = 30s;
  run("500m/", {cpu_utilization(50)}, 4);
  read({{10'000}}, 3);
  EXPECT_EQ(next(), "1250m/");
  save();
  read({{1000}}, 3);
  EXPECT_EQ(next(), "500m/");
}

TEST_F(HpaFit, SavingAndLoadingAddsNoWatchedTime) {
  flags.decreases.min_history = 10min;
  interval = 1s + 337ms;
  run("1/", {cpu_utilization(50)});
  for (int round = 0; round < 10; ++round) {
    read({{200}}, 30);
    round % 2 == 0 ? save() : fail_over();
  }
  EXPECT_THAT(said(), HasSubstr("is not lowered before"));
  EXPECT_LE(checkpoints.at(0)->history.demand.at(0).evidence.watched, now - new_year);
}

TEST_F(HpaFit, DemandNeedsItsOwnHistoryAndKeepsItOverAFailover) {
  flags.decreases.min_history = 1h;
  add_container("1/");
  scale_to(2);
  read({{200}}, 70);
  add_hpa({cpu_utilization(50)});
  take({});
  EXPECT_EQ(next(), "1/");
  read({{200}}, 40);
  EXPECT_THAT(said(), HasSubstr("is not lowered before that has been watched for 1h"));
  EXPECT_EQ(next(), "1/");
  EXPECT_FALSE(update());
  fail_over();
  read({{200}}, 25);
  EXPECT_EQ(next(), "200m/");
}

TEST_F(HpaFit, ANewLeaderKnowsThePeakWhichIsSavedPromptly) {
  run("500m/", {cpu_utilization(50)}, 20);
  read({{1000}});
  recommender->take_writes(now);
  read({{10'000}});
  EXPECT_EQ(recommender->urgency(), sizing::SaveUrgency::prompt);
  fail_over();
  read({{1000}});
  EXPECT_EQ(next(), "1250m/");
  now += 10 * 24h;
  read({{1000}});
  EXPECT_EQ(next(), "500m/");
}

TEST_F(HpaFit, KeepsItsSizeWithoutPodsAndWithoutACheckpoint) {
  run("1/", {cpu_utilization(50)});
  read({{200}});
  recommender.emplace(rules);
  take({});
  EXPECT_EQ(next(), "200m/");
  scale_to(0);
  take({});
  EXPECT_EQ(next(), "200m/");
}

TEST_F(HpaFit, LearnsNothingWhileUnderHalfOfThePodsAreReady) {
  run("500m/", {cpu_utilization(50)}, 5);
  read({{1000}});
  for (const std::size_t index : {0U, 1U, 2U})
    edit_pod(index, [](kube::Pod& pod) { pod.ready_since.reset(); });
  read({{10'000}}, 5);
  EXPECT_EQ(next(), "500m/");
  edit_pod(0, [](kube::Pod& pod) { pod.ready_since = new_year; });
  read({{9000}});
  EXPECT_EQ(next(), "1125m/");
}

TEST_F(HpaFit, APodWithoutASampleCountsAsTheAverage) {
  run("500m/", {cpu_utilization(50)}, 4);
  for (int count = 0; count < 3; ++count) {
    now += interval;
    auto samples = samples_of({{4000}});
    samples.resize(2);
    take(samples);
  }
  const auto with_half_missing = next();
  read({{4000}});
  EXPECT_EQ(with_half_missing, next());
}

TEST_F(HpaFit, NeitherOneHighReadNorPodsThatWarmUpMakeAPeak) {
  run("500m/", {cpu_utilization(50)}, 4);
  read({{1000}}, 30);
  read({{10'000}}, 1);
  read({{1000}}, 1);
  interval = 30s;
  scale_to(5);
  for (int count = 0; count < 3; ++count) {
    now += interval;
    auto samples = samples_of({{1000}});
    samples.back().used.cpu = Amount{9000};
    take(samples);
  }
  scale_to(0);
  scale_to(4);
  read({{10'000}}, 3);
  EXPECT_EQ(next(), "500m/");
}

}  // namespace
}  // namespace plumb::objects
