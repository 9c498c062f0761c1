#include <gmock/gmock.h>

#include "sizing/status/status.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using objects::mebibytes;

/// A container that is killed at whatever size it is given.
class RepeatedKills : public testing::Test, public objects::HistoryCase {
 protected:
  void SetUp() override {
    rules.pod_min_mebibytes = 0;
    rules.oom_floor_lasts = 24h;
    run("web-0");
    observe();
  }

  Amount publish() {
    const auto recommendation = recommender->recommend().recommendation;
    vpa.status = {recommendation, {}, vpa.meta.generation};
    if (const auto limited = recommender->history().raises().condition())
      vpa.status.conditions = {*limited};
    return kube::amount_in(recommendation.at(0).target, Resource::memory);
  }

  /// How many of these kills raise the target.
  int raises_in(int kills) {
    int raises = 0;
    for (int kill = 0; kill < kills; ++kill) {
      now += 10s;
      victim().oom_kill = {now - 1s, now, {size, size}};
      observe();
      const auto target = publish();
      raises += target > std::exchange(size, target) ? 1 : 0;
    }
    return raises;
  }

  Amount fail_over() {
    restart();
    return publish();
  }

  kube::Container& victim() { return pods["web-0"].containers.edit()[0]; }

  Amount size = mebibytes(50);
};

TEST_F(RepeatedKills, RaiseFiveTimesAndThenOnceAnHour) {
  EXPECT_EQ(raises_in(4), 4);
  EXPECT_FALSE(recommender->history().raises().condition());
  EXPECT_EQ(raises_in(300), 1);
  EXPECT_THAT(recommender->history().raises().condition().value().message.str(),
              testing::HasSubstr("at most once an hour"));
  EXPECT_EQ(raises_in(720), 2);
}

TEST_F(RepeatedKills, AreCountedThroughAFailoverWithOrWithoutCheckpoints) {
  EXPECT_EQ(raises_in(3), 3);
  save();
  fail_over();
  EXPECT_EQ(raises_in(10), 2);
  stored.clear();
  EXPECT_EQ(fail_over(), size);
  EXPECT_EQ(raises_in(10), 0);
}

TEST_F(RepeatedKills, AreCountedAgainAfterASampleASuccessOrAnEdit) {
  const std::vector<std::function<void()>> resets{
      [this] { use("web-0", "/10Mi"); }, [this] { pods["done"].succeeded_at = now; },
      [this] { ++vpa.meta.generation; }, [this] { ++template_hash; }};
  EXPECT_EQ(raises_in(10), 5);
  for (const auto& reset : resets) {
    reset();
    EXPECT_EQ(raises_in(10), 5);
  }
}

TEST_F(RepeatedKills, AreCountedAgainAfterAnAnnotationEditThatTheRecommenderReads) {
  EXPECT_EQ(raises_in(10), 5);
  vpa.annotations = {{"plumb.vpa/paused", "true"}};
  EXPECT_EQ(raises_in(10), 0);
  vpa.annotations = {{"plumb.vpa/proportional", "app: {memory: {base: 10Mi}}"}};
  EXPECT_EQ(raises_in(10), 5);
}

TEST_F(RepeatedKills, AreNotExcusedByAHealthySibling) {
  run("web-1");
  EXPECT_EQ(raises_in(10), 5);
  use("web-1", "/10Mi");
  EXPECT_EQ(raises_in(10), 0);
}

TEST_F(RepeatedKills, AtAnUnknownSizeKeepTheSizeThatTheyCaused) {
  for (const auto estimator : {Estimator::histogram, Estimator::adaptive}) {
    rules.estimator = estimator;
    victim().oom_kill = {now - 1s, now, {mebibytes(1024)}};
    const auto caused = fail_over();
    EXPECT_EQ(caused.value >> 20, 1483);
    victim().oom_kill->size = {.request = caused, .is_exact = false};
    EXPECT_EQ(fail_over(), caused);
  }
  rules = {};
  EXPECT_EQ(fail_over(), victim().oom_kill->size.request) << "even with no floor";
}

TEST_F(RepeatedKills, AreNotBlamedForUsageAfterTheResize) {
  const auto late = Oom{kube::pod_id("web-0"), Name{"app"}, now, {size, size}};
  now += 10s;
  use("web-0", "/100Mi");
  EXPECT_EQ(observe({late}).bumps.at(0).peak, mebibytes(150));
}

TEST_F(RepeatedKills, AreToldApartFromEvictionsUnderNodePressure) {
  auto eviction = oom("web-0", mebibytes(900));
  eviction.cause = kube::OomCause::node_pressure;
  observe({eviction});
  save();
  restart();
  Derivation steps;
  recommender->estimate(&steps);
  EXPECT_THAT(steps.at(0).detail, testing::HasSubstr("eviction under node memory pressure"));
}

}  // namespace
}  // namespace plumb::sizing
