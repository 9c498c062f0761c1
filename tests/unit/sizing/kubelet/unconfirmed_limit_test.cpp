#include <set>

#include "tests/unit/sizing/kubelet/kubelet_case.hpp"

namespace plumb::sizing {
namespace {

using kube::UpdateMode;
using objects::mebibytes;

class RaisedLimits : public testing::Test, public objects::KubeletCase {
 protected:
  /// It is killed at 50Mi, and given 175Mi while it is down.
  void raise_in_back_off(UpdateMode mode, std::string_view resources = "/50Mi /50Mi") {
    deploy_one(mode, resources);
    kill();
    recommend("/175Mi");
    send();
    show_spec();
  }

  /// Sends a resize, which finds the container killed again, and lets any pause pass.
  void try_in_vain() {
    send();
    kill();
    show_spec();
    if (decide().empty()) now = plan.revisit_at.value();
  }
};

TEST_F(RaisedLimits, AreConfirmedByAResizeThatMeetsARunningContainer) {
  deploy_one(UpdateMode::in_place, "/50Mi /50Mi");
  kill();
  recommend("/175Mi");
  EXPECT_EQ(send(), "/175Mi /175Mi");
  restart();
  show_spec();
  EXPECT_EQ(decide(), "");
  now += 1min;
  kill();
  EXPECT_EQ(killed_at(), mebibytes(175));
}

TEST_F(RaisedLimits, DoNotCountForOneKillThatCrossesTheResize) {
  deploy_one(UpdateMode::in_place, "/50Mi /50Mi");
  write_spec("/175Mi /175Mi");
  show_spec();
  kill();
  EXPECT_EQ(killed_at(), mebibytes(50));
  restart();
  kill();
  EXPECT_EQ(killed_at(), mebibytes(175));
}

TEST_F(RaisedLimits, DoNotCountForTheRunThatBeganAtTheOldSize) {
  deploy_one(UpdateMode::in_place, "/50Mi /50Mi");
  kill();
  write_spec("/175Mi /175Mi");
  restart();
  change([this](auto&, kube::Container& container) {
    container.applied = container.spec;
    container.oom_kill = {now - 1s, now, kube::memory_size(container.spec)};
    container.is_stopped = true;
  });
  EXPECT_EQ(killed_at(), mebibytes(50));
}

TEST_F(RaisedLimits, AreSentAgainUntilOneMeetsARunningContainer) {
  raise_in_back_off(UpdateMode::in_place);
  EXPECT_EQ(send(), "/175Mi /183500801");
  EXPECT_EQ(decide(), "") << "the kubelet has yet to take it";
  kill();
  show_spec();
  EXPECT_EQ(killed_at(), mebibytes(50));
  now += 3s;
  EXPECT_EQ(send(), "/175Mi /183500802");
  restart();
  show_spec();
  EXPECT_EQ(decide(), "");
  EXPECT_TRUE(tracker.is_blank(now));
}

TEST_F(RaisedLimits, AreConfirmedWithinTheQosClassAndStayWithinTheBounds) {
  raise_in_back_off(UpdateMode::in_place, "1/50Mi 1/50Mi");
  EXPECT_EQ(send(), "1/183500801 1/183500801");
  restart();
  show_spec();
  EXPECT_EQ(decide(), "") << "a byte is no reason to resize it back";
  recommend("2/175Mi");
  decide();
  EXPECT_FALSE(lowers_a_memory_limit(pod(), plan.actions.at(0).changes));
}

TEST_F(RaisedLimits, AreConfirmedWithinALimitRange) {
  limits.container.max = objects::amounts("/175Mi");
  raise_in_back_off(UpdateMode::in_place);
  EXPECT_EQ(send(), "/183500799 /175Mi");
}

TEST_F(RaisedLimits, OfCpuAreConfirmedOnceAContainerRuns) {
  deploy_one(UpdateMode::in_place, "100m/ 100m/");
  kill();
  recommend("200m/");
  send();
  show_spec();
  EXPECT_EQ(decide(), "");
  restart();
  EXPECT_EQ(send(), "200m/ 201m/");
  show_spec();
  EXPECT_EQ(decide(), "");
}

TEST_F(RaisedLimits, OfCpuDoNotWaitForOneOfMemoryThatWouldRestart) {
  deploy_one(UpdateMode::in_place, "100m/50Mi 200m/50Mi");
  pods[0].containers.edit()[0].restarts_on_resize.memory = true;
  kill();
  recommend("200m/175Mi");
  send();
  show_spec();
  restart();
  EXPECT_EQ(send(), "200m/175Mi 401m/175Mi");
}

TEST_F(RaisedLimits, NeedNoConfirmationIfThePodAsAWholeHasNoLimit) {
  deploy_one(UpdateMode::in_place, "/50Mi /50Mi");
  pods[0].containers.edit().push_back({.name = Name{"unlimited"}});
  kill();
  recommend("/175Mi");
  send();
  show_spec();
  EXPECT_EQ(decide(), "");
}

TEST_F(RaisedLimits, RestartNoHealthyContainerToBeConfirmed) {
  deploy_one(UpdateMode::in_place, "/50Mi /50Mi");
  pods[0].containers.edit()[0].restarts_on_resize.memory = true;
  kill();
  recommend("/175Mi");
  send();
  show_spec();
  restart();
  EXPECT_EQ(decide(), "");
  now += 1h;
  kill();
  EXPECT_EQ(killed_at(), mebibytes(50));
  EXPECT_EQ(decide(), "resize p0");
}

TEST_F(RaisedLimits, EndInAnEvictionWhereTheModeAllowsIt) {
  raise_in_back_off(UpdateMode::in_place_or_recreate);
  for (int tries = 0; tries < 3; ++tries) {
    EXPECT_EQ(decide(), "resize p0");
    try_in_vain();
  }
  EXPECT_EQ(decide(), "evict p0");
  external.evictions_held = holds::WebhookUnavailable{};
  EXPECT_EQ(decide(), "resize p0");
}

TEST_F(RaisedLimits, AreSentInPairsAndNotInStepWithTheKubelet) {
  raise_in_back_off(UpdateMode::in_place);
  std::set<std::int64_t> tenths_of_a_second;
  for (int pairs = 0; pairs < 20; ++pairs) {
    const auto last_sent = now;
    try_in_vain();
    EXPECT_GE(now - last_sent, 3500ms);
    tenths_of_a_second.insert((now - last_sent) % 1s / 100ms);
    send();
    show_spec();
    EXPECT_EQ(decide(), "resize p0");
  }
  EXPECT_EQ(tenths_of_a_second.size(), 10U);
}

TEST_F(RaisedLimits, AreGivenUpAndThenBelieved) {
  raise_in_back_off(UpdateMode::in_place);
  int tries = 0;
  for (; decide() == "resize p0" && tries < 100; ++tries) {
    try_in_vain();
    EXPECT_EQ(killed_at(), mebibytes(50));
  }
  EXPECT_EQ(tries, 51);
  EXPECT_EQ(decide(), "LimitNotInForce");
  now += unconfirmed_limit_is_doubted_for;
  kill();
  EXPECT_EQ(killed_at(), mebibytes(175)) << "a kubelet without the fault has applied it";
}

TEST_F(RaisedLimits, KeepAKillThatTheStatusDrops) {
  deploy_one(UpdateMode::in_place, "/50Mi /50Mi");
  kill();
  change([](auto&, kube::Container& container) { container.oom_kill.reset(); });
  EXPECT_EQ(killed_at(), mebibytes(50));
}

TEST_F(RaisedLimits, LeaveANewReplicaOnlyTheTimeOfTheResizeToGoBy) {
  raise_in_back_off(UpdateMode::in_place);
  const auto first_sight = [this] {
    auto listed = pod();
    listed.limit_is_unconfirmed = {};
    listed.containers.edit()[0].oom_kill->size = kube::memory_size(app().current());
    return follow_pod(nullptr, listed);
  };
  EXPECT_FALSE(first_sight().containers[0].oom_kill->size.is_exact);
  EXPECT_TRUE(first_sight().limit_is_unconfirmed.memory);
  restart();
  EXPECT_FALSE(first_sight().limit_is_unconfirmed.memory);
  now += 1h;
  kill();
  EXPECT_TRUE(first_sight().containers[0].oom_kill->size.is_exact);
}

}  // namespace
}  // namespace plumb::sizing
