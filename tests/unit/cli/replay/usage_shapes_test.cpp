#include "tests/unit/cli/replay/usage_shapes.hpp"

#include <gtest/gtest.h>

#include "cli/replay/score_sheet.hpp"
#include "sizing/base/amounts.hpp"

namespace plumb::cli {
namespace {

using objects::ShapedUsage;
namespace shapes = objects::shapes;

/// One for each pair of an interval and a level of noise.
constexpr unsigned seeds_of_a_shape = 20;

const ReplayRules histogram_and_adaptive{
    .estimators = {sizing::Estimator::histogram, sizing::Estimator::adaptive}};

struct NamedShape {
  std::string_view name;
  ShapedUsage::Shape shape;

  friend std::ostream& operator<<(std::ostream& out, const NamedShape& it) {
    return out << it.name;
  }
};

class UsageShapes : public testing::TestWithParam<NamedShape> {};

TEST_P(UsageShapes, AdaptiveIsNoWorseThanHistogram) {
  Replay replay{histogram_and_adaptive};
  const double one_day = 100.0 / static_cast<double>((ShapedUsage::length - 48h) / 24h);
  for (unsigned seed = 0; seed < seeds_of_a_shape; ++seed) {
    ShapedUsage usage{GetParam().shape, seed};
    const auto name = std::to_string(seed);
    for (Duration age{}; age < ShapedUsage::length; age += usage.interval)
      ASSERT_TRUE(replay.add(name, usage.reading(age)));

    const auto scores = replay.scores_of(name);
    const auto& [histogram, adaptive] = std::tie(scores[0], scores[1]);
    EXPECT_LE(adaptive.cpu_shortfall_percent, 1.1 * histogram.cpu_shortfall_percent + 0.1) << seed;
    EXPECT_LE(adaptive.overrun_days_percent, histogram.overrun_days_percent + 1.01 * one_day)
        << seed;
  }

  const auto scores = replay.scores();
  const auto& [histogram, adaptive] = std::tie(scores[0], scores[1]);
  EXPECT_LE(adaptive.reserved.cpu, histogram.reserved.cpu);
  EXPECT_LE(adaptive.reserved.memory, histogram.reserved.memory);
  EXPECT_LE(adaptive.cpu_shortfall_percent, 1.05 * histogram.cpu_shortfall_percent + 0.04);
  EXPECT_LE(adaptive.overrun_days_percent, histogram.overrun_days_percent + one_day / 5);
  EXPECT_LE(adaptive.resizes_per_week, histogram.resizes_per_week + 1);
  // For the table in docs/internals/adaptive-estimator.md.
  for (auto base = lines_of(histogram); const auto& line : lines_of(adaptive)) {
    RecordProperty(
        std::string{line.key},
        line.text() + " / " + std::ranges::find(base, line.key, &ScoreLine::key)->text());
  }
}

/// For each estimator, if usage is `scale` times as high until `change_at`.
std::vector<PerResource<Amount>> three_days_after_drop(ShapedUsage::Shape shape, unsigned seed,
                                                       double scale) {
  Replay replay{histogram_and_adaptive};
  ShapedUsage usage{shape, seed};
  std::span<const PerResource<Amount>> requests;
  for (Duration age{}; age < usage.change_at + 72h; age += usage.interval) {
    auto reading = usage.reading(age);
    if (age < usage.change_at)
      reading.used = {sizing::times(reading.used.cpu, scale),
                      sizing::times(reading.used.memory, scale)};
    requests = objects::must(replay.add("web", reading)).value().requests;
  }
  return {requests.begin(), requests.end()};
}

shapes::Factors flat_usage(ShapedUsage&) {
  return [](Duration) { return PerResource<double>{1, 1}; };
}

/// Compares with what the histogram estimator gives to usage that was never higher.
void expect_drop_followed(ShapedUsage::Shape shape, Resource resource) {
  for (unsigned seed = 0; seed < seeds_of_a_shape; ++seed) {
    const auto never_higher = three_days_after_drop(shape, seed, 1).front();
    const auto after_drop = three_days_after_drop(shape, seed, 2 + seed % 3).back();
    EXPECT_LE(after_drop[resource], sizing::times(never_higher[resource], 1.25)) << seed;
  }
}

TEST(LastingDrop, OfCpuIsFollowedWithinThreeDays) {
  expect_drop_followed(flat_usage, Resource::cpu);
  expect_drop_followed(shapes::daily_wave, Resource::cpu);
}

TEST(LastingDrop, OfMemoryIsFollowedWithinThreeDays) {
  expect_drop_followed(flat_usage, Resource::memory);
  expect_drop_followed(shapes::daily_wave, Resource::memory);
  expect_drop_followed(shapes::sawtooth, Resource::memory);
}

INSTANTIATE_TEST_SUITE_P(, UsageShapes,
                         testing::Values(NamedShape{"DailyWave", shapes::daily_wave},
                                         NamedShape{"OfficeHours", shapes::office_hours},
                                         NamedShape{"NightlyBatch", shapes::nightly_batch},
                                         NamedShape{"WeeklyPeak", shapes::weekly_peak},
                                         NamedShape{"StepUp", shapes::step_up},
                                         NamedShape{"StepDown", shapes::step_down},
                                         NamedShape{"SlowLeak", shapes::slow_leak},
                                         NamedShape{"Sawtooth", shapes::sawtooth},
                                         NamedShape{"SpikeAtEachStart",
                                                    shapes::spike_at_each_start}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace plumb::cli
