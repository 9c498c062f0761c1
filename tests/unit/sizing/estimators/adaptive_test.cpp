#include <numbers>
#include <random>

#include <gmock/gmock.h>

#include "sizing/base/amounts.hpp"
#include "sizing/recommender/estimator_factories.hpp"
#include "sizing/settings/estimator_names.hpp"
#include "sizing/status/status.hpp"
#include "tests/unit/sizing/estimators/adaptive_case.hpp"

namespace plumb::sizing::adaptive_cases {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::Le;

TEST(Adaptive, LeavesTheFirstDayToTheHistogram) {
  AdaptiveCase ours;
  AdaptiveCase theirs{"histogram"};
  ours.play(23h, spiky);
  theirs.play(23h, spiky);
  EXPECT_EQ(ours.recommender->estimate(), theirs.recommender->estimate());
  EXPECT_EQ(theirs.container().estimator,
            make_estimator(Estimator::histogram, theirs.container(), {}))
      << "histogram has no state, so every container shares one object";
}

TEST(Adaptive, GivesLittleHeadroomToSteadyUsageAndMoreToSpiky) {
  AdaptiveCase calm;
  calm.play(72h, steady());
  EXPECT_THAT(calm.target().cpu, AllOf(Ge(Amount{515}), Le(Amount{560})));
  EXPECT_THAT(calm.target().memory, AllOf(Ge(mebibytes(1030)), Le(mebibytes(1090))));
  AdaptiveCase wild;
  wild.play(72h, spiky);
  EXPECT_GE(wild.target().memory, mebibytes(1140));
}

TEST(Adaptive, HoldsStillThroughNoiseAndFollowsARealChange) {
  AdaptiveCase it;
  std::seed_seq seed{7};
  std::mt19937 random{seed};
  const auto noisy = [&](Duration) {
    const auto noise = static_cast<std::int64_t>(random() % 40);
    return Sizes{{480 + noise}, mebibytes(980 + noise)};
  };
  it.play(24h * 7, noisy);
  EXPECT_EQ(it.play(96h, noisy), 0);

  EXPECT_EQ(it.play(90min, steady(2000)), 1);
  EXPECT_GE(it.target().cpu, Amount{1900});
  it.play(96h, noisy);
  EXPECT_LT(it.target().cpu, Amount{600});
}

TEST(Adaptive, ResizesForABurstOfCpuOnlyIfItLasts) {
  AdaptiveCase it;
  const auto idle = steady(0);
  it.play(96h, idle, 5min);
  EXPECT_EQ(it.play(10min, steady(200), 5min) + it.play(24h * 14, idle, 5min), 0);

  EXPECT_EQ(it.play(45min, steady(200), 5min), 1);
  EXPECT_GE(it.target().cpu, Amount{200});
  it.play(6h, idle, 5min);
  EXPECT_EQ(it.target().cpu, Amount{25});
}

TEST(Adaptive, DoesNotResizeEveryNightForABurstThatTheHistogramIgnores) {
  AdaptiveCase it;
  const auto nightly = [](Duration age) {
    return Sizes{{age % 24h >= 23h ? 4000 : 500}, mebibytes(1000)};
  };
  it.play(72h, nightly, 5min);
  EXPECT_EQ(it.play(24h * 14, nightly, 5min), 0);
  EXPECT_GE(it.target().cpu, Amount{500});
}

TEST(Adaptive, StaysAboveTheDailyPeakEvenAfterItHasDoneBetterThanTheHistogram) {
  const auto wave = [](double mean) {
    return [=](Duration age) {
      const double turn = 2 * std::numbers::pi * to_seconds(age) / to_seconds(24h);
      return Sizes{{std::llround(mean * (1 + 0.5 * std::sin(turn)))}, mebibytes(1000)};
    };
  };
  AdaptiveCase it;
  it.play(24h * 7, wave(1000));
  it.play(48h, wave(2000));
  ASSERT_GT(it.state().histogram.spare_demand, 0);
  for (int hour = 0; hour < 24 * 7; ++hour) {
    it.play(1h, wave(2000));
    ASSERT_GE(it.target().cpu, Amount{2940}) << hour;
  }
}

TEST(Adaptive, FollowsADropAfterAMonthWithinThreeDays) {
  AdaptiveCase it;
  it.play(24h * 30, steady(2000, 4000));
  EXPECT_EQ(it.play(60h, steady(500, 1000)), 0) << "a weekend is no drop";
  it.play(11h, steady(500, 1000));
  EXPECT_LE(it.target().cpu, Amount{600});
  EXPECT_LE(it.target().memory, mebibytes(1150));
  EXPECT_EQ(it.play(24h * 7, steady(500, 1000)), 0);
}

TEST(Adaptive, FollowsADropWhenANightlyPeakOfMemoryEnds) {
  AdaptiveCase it;
  it.play(24h * 14,
          [](Duration age) { return Sizes{{500}, mebibytes(age % 24h >= 23h ? 3000 : 1000)}; });
  it.play(72h, steady());
  EXPECT_LE(it.target().memory, mebibytes(1150));
}

TEST(Adaptive, KeepsARarePeakOfMemoryForADayAndALongOneForTwo) {
  for (const auto& [lasts, kept] : {std::pair<Duration, Duration>{15min, 24h}, {2h, 48h}}) {
    AdaptiveCase it;
    it.play(24h * 21, steady());
    it.play(lasts, steady(500, 8000));
    it.play(kept, steady());
    EXPECT_GE(it.lower().memory, mebibytes(8000));
    it.play(12h, steady());
    EXPECT_LE(it.target().memory, mebibytes(1200));
  }
}

TEST(Adaptive, CoversAPeakThatHasComeBackAfterTwoDays) {
  AdaptiveCase it;
  it.play(24h * 21, steady());
  for (int peak = 0; peak < 6; ++peak) {
    EXPECT_EQ(it.target().memory >= mebibytes(3000), peak >= 2) << peak;
    it.play(15min, steady(500, 3000));
    it.play(47h + 45min, steady());
  }
}

TEST(Adaptive, FollowsASmallDropOfMemoryUnderOfficeHours) {
  const auto office = [](std::int64_t base) {
    return [=](Duration age) {
      const bool is_open = age % (24h * 7) < 24h * 5 && age % 24h < 8h;
      return Sizes{{500}, mebibytes(is_open ? base * 8 / 5 : base)};
    };
  };
  AdaptiveCase it;
  it.play(24h * 15, office(4000));
  it.play(72h, office(3000));
  EXPECT_THAT(it.target().memory, AllOf(Ge(mebibytes(4800)), Le(mebibytes(5600))));
}

TEST(Adaptive, DoesNotTakeAGapForADropOfCpu) {
  AdaptiveCase it;
  it.play(96h, [](Duration age) { return Sizes{{age % 24h < 12h ? 2000 : 500}, mebibytes(1000)}; });
  it.now += 72h;
  it.play(1h, steady());
  EXPECT_GE(it.state().cpu.long_run.percentile(0.9), Amount{1950});
}

TEST(Adaptive, KeepsUpWithCpuThatKeepsGrowing) {
  const auto growing = [](Duration age) { return Sizes{{1000 + 2 * (age / 1h)}, mebibytes(1000)}; };
  AdaptiveCase it;
  it.play(24h * 7, growing);
  for (int hour = 0; hour < 24 * 14; ++hour) {
    it.play(1h, growing);
    ASSERT_GE(it.target().cpu, times(growing(it.now - objects::new_year).cpu, 0.99)) << hour;
  }
}

TEST(Adaptive, StaysAheadOfALeakWithoutTakingBackWhatItGave) {
  AdaptiveCase it;
  const auto leak = [](Duration age) { return Sizes{{500}, mebibytes(1000 + age / 1h)}; };
  it.play(48h, leak);
  for (int hour = 0; hour < 24 * 14; ++hour) {
    const auto before = it.target().memory;
    it.play(1h, leak);
    ASSERT_GT(before, leak(it.now - objects::new_year).memory) << hour;
    ASSERT_GE(it.target().memory, before) << hour;
  }
}

TEST(Adaptive, ResizesForASmallerSavingOfMemoryThanOfCpu) {
  const auto changes_after = [](const UsageAt& lower) {
    AdaptiveCase it;
    it.play(48h, steady(), 1h);
    return it.play(24h * 40, lower, 1h);
  };
  EXPECT_GT(changes_after(steady(500, 900)), 0);
  EXPECT_EQ(changes_after(steady(450, 1000)), 0);
  EXPECT_GT(changes_after(steady(350, 1000)), 0);
}

TEST(Adaptive, RaisesMemoryAndItsLowerBoundAtTheFirstOverrunAndSavesThatSoon) {
  AdaptiveCase it;
  it.play(48h, steady());
  it.save();
  it.play(1min, steady(500, 1100), 1min);
  EXPECT_GE(it.lower().memory, mebibytes(1100));
  EXPECT_EQ(it.recommender->urgency(), SaveUrgency::prompt);
}

TEST(Adaptive, NeverTakesBackMemoryThatIsStillInUse) {
  for (const auto high : {1000, 2000, 4000}) {
    for (const auto hours_between : {1, 3}) {
      AdaptiveCase it;
      it.play(24h * 21, steady(500, 500), 1h);
      for (int hour = 0; hour < 96; ++hour) {
        it.play(1h, steady(500, hour % hours_between == 0 ? high : 500));
        ASSERT_GE(it.target().memory, mebibytes(high)) << hours_between << " h, at " << hour;
      }
    }
  }
}

TEST(Adaptive, ShrinksNoPodOnAFewSamplesThatAreDaysApart) {
  AdaptiveCase it;
  it.play(10min, steady(), 1min);
  it.now += 72h;
  it.play(1min, steady(), 1min);
  EXPECT_GT(it.figure(&kube::ContainerRecommendation::upper_bound).memory, mebibytes(100'000));
}

TEST(Adaptive, GivesTheSameTargetsAtAnyIntervalAndForAnyNumberOfReplicas) {
  const auto targets = [](Duration interval, int replicas) {
    AdaptiveCase it{"adaptive", replicas};
    it.play(48h, spiky, interval);
    return it.target();
  };
  const auto usual = targets(5min, 1);
  EXPECT_EQ(targets(5min, 20), usual);
  for (const Duration interval : {Duration{30s}, Duration{1h}}) {
    const auto other = targets(interval, 1);
    EXPECT_LE(std::abs(other.cpu.value - usual.cpu.value), usual.cpu.value / 100);
    EXPECT_LE(std::abs(other.memory.value - usual.memory.value), usual.memory.value / 25);
  }
}

TEST(Adaptive, CoversTheHungriestReplicasMemory) {
  AdaptiveCase it{"adaptive", 10};
  it.play(48h, steady());
  it.use("web-7", "500m/3Gi");
  EXPECT_GE(it.target().memory, mebibytes(3072));
}

TEST(Adaptive, RemembersAJobThatRunsOnceAMonth) {
  AdaptiveCase it;
  for (int month = 0; month < 3; ++month) {
    it.play(2h, steady(2000, 4000));
    it.now += 24h * 30;
  }
  it.play(6h, steady(2000, 300));
  EXPECT_GE(it.target().memory, mebibytes(4000));
}

TEST(Adaptive, DoesNotResizeOneResourceForASavingThatPolicyForbidsInTheOther) {
  AdaptiveCase it;
  it.vpa.spec.policies = {{.container = Name{"*"}, .min_allowed = objects::amounts("4/")}};
  it.observe();
  it.play(48h, steady());
  EXPECT_EQ(it.play(24h, steady(3000, 970)), 0);
  EXPECT_GE(it.figure(&kube::ContainerRecommendation::uncapped_target).cpu, Amount{2700});
}

TEST(Adaptive, IsAtLeastAsUrgentAsTheHistogramAfterAnOom) {
  for (const int replicas : {1, 30}) {
    AdaptiveCase ours{"adaptive", replicas};
    AdaptiveCase theirs{"histogram", replicas};
    for (auto* const it : {&ours, &theirs}) {
      it->play(72h, steady(), 1h);
      it->observe({it->oom("web-0", mebibytes(4000))});
    }
    EXPECT_EQ(ours.recommender->urgency(), SaveUrgency::urgent);
    EXPECT_GE(ours.lower().memory, mebibytes(4800));
    for (int hour = 0; hour < 96; ++hour) {
      ASSERT_GE(ours.target().memory, theirs.target().memory) << hour;
      ASSERT_GE(ours.lower().memory, theirs.lower().memory) << hour;
      for (auto* const it : {&ours, &theirs}) it->play(1h, steady(), 1h);
      ours.save();
      ours.restart();
    }
  }
}

TEST(Adaptive, ExplainsItselfDownToTheTarget) {
  AdaptiveCase it;
  it.play(48h, steady());
  it.play(3h, steady(460));
  it.observe({it.oom("web-0", mebibytes(1000))});
  const auto target = it.target();
  Derivation steps;
  it.recommender->estimate(&steps);
  Sizes reached;
  for (const auto& step : steps)
    reached[step.resource] = step.target.value_or(reached[step.resource]);
  EXPECT_EQ(reached, target);
  for (const std::string_view kind : {"usage", "cheapest", "recentPeak", "oomBump", "afterOom"}) {
    EXPECT_GT(std::ranges::count(steps, kind, &DerivationStep::kind), 0) << kind;
  }
}

TEST(Estimators, AreChosenByAnnotationThenByFlagAndAnUnknownOneIsACondition) {
  const VpaFlags flags{.default_estimator = Estimator::adaptive};
  EXPECT_EQ(objects::resolved_view({}).settings->recommender.estimator, Estimator::histogram);
  EXPECT_EQ(objects::resolved_view({}, flags).settings->recommender.estimator, Estimator::adaptive);
  const auto naming = [&](std::string_view estimator) {
    return objects::resolved_view({.annotations = {{"plumb.vpa/estimator", estimator}}}, flags);
  };
  const auto opted_out = naming("histogram").settings;
  EXPECT_EQ(opted_out->recommender.estimator, Estimator::histogram);
  EXPECT_TRUE(opted_out->problems.empty());

  const auto typo = naming("adaptiv");
  EXPECT_EQ(typo.settings->recommender.estimator, Estimator::histogram);
  const auto status = with_part({}, recommender_part(typo, {}, {}), {});
  EXPECT_THAT(status.conditions,
              testing::Contains(testing::Field(&kube::Condition::type, Name{"UnknownEstimator"})));
  EXPECT_EQ(with_part(status, {}, {}).conditions.size(), 0);
}

}  // namespace
}  // namespace plumb::sizing::adaptive_cases
