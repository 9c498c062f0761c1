#include <gmock/gmock.h>

#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

enum class Poison : std::uint8_t { sample, kill, days_of_samples };

/// History as a release without the checks left it.
class FutureHistory : public testing::TestWithParam<std::tuple<Poison, int, Estimator>>,
                      public objects::HistoryCase {
 protected:
  void SetUp() override {
    const auto [poison, days, estimator] = GetParam();
    rules.estimator = estimator;
    for (const auto* name : {"a", "b", "c"}) run(name);
    observe();
    live(24h * 8, "2/2Gi");
    const auto present = std::exchange(now, now + 24h * days);
    if (poison == Poison::kill) {
      recommender->observe(objects::shared(recommender->view()), std::vector{oom("a", {})},
                           present);
    }
    const int samples = poison == Poison::days_of_samples ? 300 : 1;
    for (int count = 0; poison != Poison::kill && count < samples; ++count, now += 10min)
      use("a", "10m/100Mi");
    recommender->estimate();
    now = present;
  }

  /// At the next read of usage.
  bool corrects_history() {
    return recommender->add_samples(std::array{Sample{kube::pod_id("a"), Name{"app"}, now}}, now);
  }

  void expect_recovery() {
    now += 1min;
    EXPECT_TRUE(use("a", "2/2Gi"));
    const bool was_one = std::get<Poison>(GetParam()) != Poison::days_of_samples;
    live(was_one ? 20min : 3h, "2/2Gi");
    const auto entry = recommender->estimate().at(0);
    EXPECT_GE(amount_in(entry.target, Resource::memory), objects::mebibytes(2048));
    EXPECT_LT(amount_in(entry.target, Resource::memory), objects::mebibytes(3000));
    if (rules.estimator == Estimator::histogram) {
      EXPECT_EQ(amount_in(entry.target, Resource::cpu), Amount{2406});
    }
    EXPECT_LE(container().last_sample(), now);
    EXPECT_THAT(observe({oom("a", objects::mebibytes(4000))}).bumps, testing::SizeIs(1));
  }
};

INSTANTIATE_TEST_SUITE_P(
    , FutureHistory,
    testing::Combine(testing::Values(Poison::sample, Poison::kill, Poison::days_of_samples),
                     testing::Values(5, 30, 3650),
                     testing::Values(Estimator::histogram, Estimator::adaptive)));

TEST_P(FutureHistory, RecoversWhenItIsLoaded) {
  store(
      objects::checkpoint_text(Name{"app"}, recommender->history().save(Name{"app"}, now).value()));
  restart();
  EXPECT_FALSE(corrects_history());
  expect_recovery();
}

TEST_P(FutureHistory, RecoversWhenTheClockIsSetBack) {
  EXPECT_TRUE(corrects_history());
  EXPECT_FALSE(corrects_history());
  expect_recovery();
}

TEST(SlowClocks, ChangeNoHistoryThatTheyLoad) {
  objects::HistoryCase life;
  life.run("a");
  life.observe();
  life.live(24h * 8, "2/2Gi");
  life.save();
  const auto saved = life.stored.at(Name{"app"})->history;
  life.now -= 24h * 365;
  life.restart();
  EXPECT_EQ(life.container().last_sample(), saved.last_sample);
  EXPECT_EQ(life.container().cpu().save(), saved.histograms.cpu);
}

}  // namespace
}  // namespace plumb::sizing
