#include <gmock/gmock.h>

#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

class UndoneSizes : public testing::Test, public objects::UpdateCase {
 protected:
  void SetUp() override { deploy(4, kube::UpdateMode::in_place_or_recreate); }

  void put(kube::Pod& pod, std::string_view size) {
    now += 1s;
    pod.containers.edit()[0].spec = objects::requirements(size);
    ++pod.meta.generation;
    finish_resize(pod);
  }

  /// The cache never shows the new size.
  void undo_at_once(kube::Pod& pod) {
    put(pod, "200m/200Mi");
    put(pod, "100m/100Mi");
  }

  std::string resize() { return act({.generation = pods[0].meta.generation + 1}); }

  void fail_once() {
    ASSERT_EQ(resize(), "resize p0, resize p1");
    undo_at_once(pods[0]);
    undo_at_once(pods[1]);
    ASSERT_EQ(decide(), "SizeUndone");
  }
};

TEST_F(UndoneSizes, PauseResizesEverLongerUntilOnePodKeepsItsSize) {
  fail_once();
  for (const auto pause : {1min, 2min, 4min}) {
    EXPECT_EQ(plan.revisit_at, now + pause);
    now += pause;
    EXPECT_EQ(resize(), "resize p0");
    EXPECT_EQ(decide(), "SizeUndone");
    undo_at_once(pods[0]);
    EXPECT_EQ(decide(), "SizeUndone");
  }
  now = plan.revisit_at.value();
  EXPECT_EQ(resize(), "resize p0");
  put(pods[0], "200m/200Mi");
  EXPECT_EQ(decide(), "SizeUndone");
  now = plan.revisit_at.value();
  EXPECT_EQ(decide(), "resize p1, resize p2");
  EXPECT_EQ(reverts.condition(), std::nullopt);
}

TEST_F(UndoneSizes, AreNotSeenInACacheThatLags) {
  resize();
  now += 10s;
  EXPECT_EQ(decide(), "ToleranceUsed");
  EXPECT_EQ(reverts.condition(), std::nullopt);
}

TEST_F(UndoneSizes, MakeTheTrialLongerThanTheTimeThatTheyLasted) {
  act();
  put(pods[0], "200m/200Mi");
  put(pods[1], "200m/200Mi");
  decide();
  now += 10min;
  put(pods[0], "100m/100Mi");
  EXPECT_EQ(decide(), "SizeUndone");
  now += 1min;
  EXPECT_EQ(act(), "resize p0");
  put(pods[0], "200m/200Mi");
  now += 15min;
  EXPECT_EQ(decide(), "SizeUndone");
  now += 6min;
  EXPECT_EQ(decide(), "resize p2, resize p3");
}

TEST_F(UndoneSizes, HoldUpAnOomVictimTooAndOutlastAFailover) {
  fail_once();
  vpa.status.conditions = {reverts.condition().value()};
  reverts = {};
  tracker = {};
  reverts.resume(vpa.status);
  pods[0].containers.edit()[0].oom_kill = {now - 1s, now};
  EXPECT_EQ(decide(), "SizeUndone");
}

TEST_F(UndoneSizes, OfAReplacementPauseEvictions) {
  vpa.spec.stated_mode = kube::UpdateMode::recreate;
  pods.pop_front();
  const auto before = view();
  add("200m/200Mi");
  reverts.watch_new_pods(before, view(), now);
  EXPECT_EQ(decide(), "evict p1, evict p2");
  put(pods.back(), "100m/100Mi");
  EXPECT_EQ(decide(), "SizeUndone");
}

}  // namespace
}  // namespace plumb::sizing
