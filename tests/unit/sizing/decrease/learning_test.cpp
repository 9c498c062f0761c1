#include "sizing/decrease/learning.hpp"

#include <gtest/gtest.h>

#include "sizing/history/evidence.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using objects::mebibytes;
using objects::new_year;

kube::Evidence sampled(kube::Evidence evidence, Time from, Duration span) {
  for (auto at = from; at <= from + span; at += 1min) note_sample(evidence, at, 5min);
  return evidence;
}

VpaView view_of(kube::Vpa vpa) {
  vpa.meta.key = {Name{"shop"}, Name{"web"}};
  return objects::resolved_view(vpa, {.decreases = {.min_history = 24h}});
}

TEST(WatchedTime, LeavesOutGaps) {
  EXPECT_EQ(sampled(sampled({}, new_year, 8h), new_year + 48h, 8h).watched, 16h);
}

TEST(WatchedTime, StartsAgainAfterAGapOfEightDays) {
  const auto before = sampled({}, new_year, 30h);
  EXPECT_FALSE(shortfall_of(before, view_of({}), before.last + 8 * 24h - 1s));
  EXPECT_EQ(shortfall_of(before, view_of({}), before.last + 8 * 24h).value().time_left, 24h);
  EXPECT_EQ(sampled(before, before.last + 8 * 24h, 1h).watched, 1h);
}

TEST(WatchedTime, ThatTwoSourcesCoverCountsOnce) {
  auto evidence = sampled({}, new_year + 6h, 10h);
  merge(evidence, sampled({}, new_year, 10h));
  EXPECT_EQ(evidence.watched, 16h);
}

TEST(WatchedTime, InAPlainCheckpointIsTheLesserOfItsSpanAndAMinuteForEachSample) {
  const auto watched = [](Duration span, std::int64_t samples) {
    kube::SavedHistory saved;
    saved.first_sample = new_year;
    saved.last_sample = new_year + span;
    saved.sample_count = samples;
    return evidence_from_v3(saved).watched;
  };
  EXPECT_EQ(watched(2h, 100'000), 2h);
  EXPECT_EQ(watched(100h, 120), 2h);
}

TEST(WatchedTime, OfAJobNeedsThreeSuccessfulRunsOverThatTime) {
  kube::Vpa vpa;
  vpa.spec.target = {Name{"batch"}, Name{"CronJob"}, Name{"web"}};
  const auto view = view_of(vpa);
  kube::Evidence evidence;
  const auto run_at = [&](Duration start) {
    evidence = sampled(evidence, new_year + start, 5min);
    note_run(evidence, new_year + start, new_year + start + 5min);
    return shortfall_of(evidence, view, new_year + start + 5min);
  };
  EXPECT_EQ(run_at(0h).value().runs_left, 2);
  EXPECT_EQ(run_at(30h).value().runs_left, 1);
  EXPECT_FALSE(note_run(evidence, new_year + 30h, new_year + 31h)) << "it ran beside the last";
  EXPECT_FALSE(run_at(40h));
}

TEST(HighestPeak, CountsForEightDays) {
  kube::Evidence evidence;
  note_peak(evidence.peaks, new_year + 1h, mebibytes(900));
  note_peak(evidence.peaks, new_year + 73h, mebibytes(500));
  note_peak(evidence.peaks, new_year + 74h, mebibytes(400));
  EXPECT_EQ(highest_peak(evidence.peaks, new_year + 8 * 24h + 1h), mebibytes(900));
  EXPECT_EQ(highest_peak(evidence.peaks, new_year + 9 * 24h), mebibytes(500));
  EXPECT_EQ(evidence.peaks.size(), 2);
}

TEST(LearningByStatus, FollowsLowConfidenceAndThenRecommendationProvided) {
  const auto since = [](std::string_view type, bool holds, Duration age) {
    kube::Condition said{.type = Name{type}, .status = Name{holds ? "True" : "False"}};
    said.since = new_year - age;
    return said;
  };
  const auto is_held = [](std::vector<kube::Condition> conditions) {
    kube::Vpa vpa;
    vpa.status.conditions = std::move(conditions);
    return learning_of(Name{"app"}, view_of(vpa), new_year).has_value();
  };
  const auto young = since("RecommendationProvided", true, 23h);
  const auto old = since("RecommendationProvided", true, 24h);
  EXPECT_FALSE(is_held({}));
  EXPECT_TRUE(is_held({young}));
  EXPECT_FALSE(is_held({old}));
  EXPECT_FALSE(is_held({young, since("LowConfidence", false, 1s)}));
  EXPECT_TRUE(is_held({old, since("LowConfidence", true, 8 * 24h)}));
  EXPECT_FALSE(is_held({old, since("LowConfidence", true, 8 * 24h + 1s)}));
  EXPECT_TRUE(is_held({young, since("LowConfidence", true, 8 * 24h + 1s)}));
}

}  // namespace
}  // namespace plumb::sizing
