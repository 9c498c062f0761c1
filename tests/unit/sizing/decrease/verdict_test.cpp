#include <gtest/gtest.h>

#include "sizing/decrease/trial_breaker.hpp"
#include "sizing/decrease/trial_verdict.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using objects::new_year;

/// `fine`, `unsure`, or the reason of a failure.
std::string verdict_on(const kube::Trouble& tried, const kube::Trouble& control,
                       const kube::Trouble& day_before = {}) {
  kube::Trial trial{.lasts = 30min, .tried = tried, .control = control};
  trial.size[Name{"app"}].cpu = {{100}, {200}};
  const auto verdict =
      judge_trial({.trial = Boxed{trial}, .today = control, .yesterday = day_before});
  if (verdict.type == TrialVerdict::Type::worse) return std::string{verdict.reason};
  return verdict.type == TrialVerdict::Type::fine ? "fine" : "unsure";
}

TEST(TrialVerdicts, TakeTwoRestartsAndThreeTimesTheControlsRate) {
  EXPECT_EQ(verdict_on({10min, 1}, {90min, 0}), "fine");
  EXPECT_EQ(verdict_on({10min, 2}, {90min, 0}), "Restarts");
  EXPECT_EQ(verdict_on({10min, 2}, {90min, 7}), "fine");
  EXPECT_EQ(verdict_on({10min, 8}, {90min, 7}), "Restarts");
}

TEST(TrialVerdicts, WaitWhileRestartsCouldBeTheWorkloadsUsualOnes) {
  EXPECT_EQ(verdict_on({20min, 2}, {20min, 0}, {48h, 48}), "unsure");
  EXPECT_EQ(verdict_on({20min, 4}, {20min, 0}, {48h, 48}), "Restarts");
  EXPECT_EQ(verdict_on({130min, 2}, {130min, 0}, {48h, 48}), "fine");
}

TEST(TrialVerdicts, CompareASinglePodWithTheDayBefore) {
  EXPECT_EQ(verdict_on({30min, 2}, {}, {24h, 0}), "Restarts");
  EXPECT_EQ(verdict_on({30min, 2}, {}, {24h, 96}), "fine");
}

TEST(TrialVerdicts, CountTimeNotReadyAndReadingsAtTheCpuLimit) {
  EXPECT_EQ(verdict_on({.pod_time = 10min, .unready = 119s}, {90min}), "fine");
  EXPECT_EQ(verdict_on({.pod_time = 10min, .unready = 2min}, {90min}), "NotReady");
  EXPECT_EQ(verdict_on({.pod_time = 10min, .unready = 5min},
                       {.pod_time = 90min, .unready = 40min, .outages = 9}),
            "fine");
  const kube::Trouble calm{.pod_time = 90min, .readings = 90};
  EXPECT_EQ(verdict_on({.pod_time = 10min, .readings = 10, .pinned = 1}, calm), "fine");
  EXPECT_EQ(verdict_on({.pod_time = 10min, .readings = 10, .pinned = 2}, calm), "CpuAtLimit");
}

TEST(TrialBreakers, NeedOverAFifthOfAnHoursTrialsToFailInThreeNamespaces) {
  const auto pauses = [](int passed, int failed, int namespaces) {
    TrialBreaker breaker;
    for (int index = 0; index < passed + failed; ++index) {
      breaker.note({Name{std::to_string(index % namespaces)}, Name{std::to_string(index)}},
                   {.last_trial_ended = new_year, .last_trial_failed = index < failed}, new_year);
    }
    breaker.judge();
    EXPECT_FALSE(breaker.paused_until(new_year + 1h));
    return breaker.paused_until(new_year + 59min).has_value();
  };
  EXPECT_TRUE(pauses(11, 3, 3));
  EXPECT_FALSE(pauses(12, 3, 3));
  EXPECT_FALSE(pauses(0, 30, 2));
}

}  // namespace
}  // namespace plumb::sizing
