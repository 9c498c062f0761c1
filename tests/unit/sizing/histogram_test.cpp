#include <gmock/gmock.h>

#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using objects::new_year;

TEST(Buckets, StartWhereUpstreamsDo) {
  const std::vector<std::tuple<std::size_t, std::int64_t, std::int64_t>> starts{
      {0, 0, 0},
      {1, 10, 10000000},
      {2, 20, 20499999},
      {3, 31, 31524999},
      {4, 43, 43101249},
      {10, 125, 125778925},
      {50, 2093, 2093479957},
      {100, 26100, 26100251569},
      {175, 1021109, 1021109408904}};
  for (const auto& [bucket, millicores, bytes] : starts) {
    EXPECT_EQ(bucket_start(Resource::cpu, bucket).value, millicores) << bucket;
    EXPECT_EQ(bucket_start(Resource::memory, bucket).value, bytes) << bucket;
  }
}

TEST(Buckets, TakeValuesOnTheirEdgesAsUpstreamsDo) {
  EXPECT_EQ(bucket_of(Resource::cpu, {9}), 0);
  EXPECT_EQ(bucket_of(Resource::cpu, {10}), 1);
  EXPECT_EQ(bucket_of(Resource::cpu, {500}), 25);
  const std::vector<std::pair<std::int64_t, std::size_t>> memory{
      {0, 0},        {10000000, 1},   {20500000, 1},   {31525000, 2},
      {43101250, 4}, {524288000, 26}, {INT64_MAX, 175}};
  for (const auto& [bytes, bucket] : memory) {
    EXPECT_EQ(bucket_of(Resource::memory, {bytes}), bucket) << bytes;
  }
}

TEST(Histograms, GiveTheEndOfTheBucketThatReachesTheFraction) {
  Histogram usage{Resource::cpu};
  EXPECT_TRUE(usage.empty());
  EXPECT_EQ(usage.percentile(0.9), Amount{0});
  usage.add({500}, 1, new_year, 24h);
  usage.add({5}, 1, new_year, 24h);
  EXPECT_EQ(usage.percentile(0), Amount{10});
  EXPECT_EQ(usage.percentile(0.5), Amount{10});
  EXPECT_EQ(usage.percentile(0.51), Amount{511});
  usage.add({9'000'000}, 1, new_year, 24h);
  EXPECT_EQ(usage.percentile(1), Amount{1021109});
}

TEST(Histograms, WeighASampleTwiceAsMuchAsOneAHalfLifeOlder) {
  Histogram usage{Resource::cpu};
  usage.add({500}, 1, new_year, 24h);
  usage.add({5}, 1, new_year + 24h, 24h);
  EXPECT_EQ(usage.save(), (kube::SavedHistogram{new_year, 3, {{0, 10000}, {25, 5000}}}));
}

TEST(Histograms, MoveTheirReferenceOnOnlyAfterAHundredHalfLives) {
  Histogram usage{Resource::cpu};
  usage.add({500}, 1, new_year, 1h);
  usage.add({5}, 1, new_year + 100h, 1h);
  EXPECT_EQ(usage.save().reference, new_year);
  usage.add({5}, 1, new_year + 101h, 1h);
  EXPECT_EQ(usage.save(), (kube::SavedHistogram{new_year + 101h, 1.5, {{0, 10000}}}));
}

TEST(Histograms, TakeAHalfLifeOfYears) {
  constexpr Duration decade = 24h * 3650;
  Histogram usage{Resource::cpu};
  usage.add({500}, 1, new_year, decade);
  const auto reference = usage.save().reference;
  usage.add({500}, 1, new_year + decade, decade);
  EXPECT_EQ(usage.save().reference, reference);
}

TEST(Histograms, MergeInEitherOrderWithoutChangingTheSource) {
  Histogram earlier{Resource::cpu};
  earlier.add({500}, 1, new_year, 24h);
  Histogram later{Resource::cpu};
  later.add({5}, 1, new_year + 48h, 24h);
  const kube::SavedHistogram both{new_year + 48h, 1.25, {{0, 10000}, {25, 2500}}};

  auto merged = later;
  merged.merge(earlier, 24h);
  EXPECT_EQ(merged.save(), both);
  EXPECT_EQ(earlier.save().reference, new_year);
  earlier.merge(later, 24h);
  EXPECT_EQ(earlier.save(), both);
}

TEST(Histograms, StayEmptyIfTheStoredWeightsAreAllZero) {
  const Histogram usage{Resource::cpu, {new_year, 7, {{3, 0}}}};
  EXPECT_TRUE(usage.empty());
  EXPECT_EQ(usage.save().total_weight, 0);
}

TEST(SteadyUsage, GivesTheKnownFiguresAfterADay) {
  objects::HistoryCase steady;
  steady.run("web-0");
  steady.observe();
  for (; steady.now <= new_year + 24h; steady.now += 1min) steady.use("web-0", "500m/524288000");
  const auto entry = steady.recommender->estimate().at(0);
  EXPECT_EQ(objects::spelled(entry.target), "587m/628694953");
  EXPECT_EQ(objects::spelled(entry.lower_bound), "585m/627439446");
  EXPECT_EQ(objects::spelled(entry.upper_bound), "1174m/1257389906");
}

}  // namespace
}  // namespace plumb::sizing
