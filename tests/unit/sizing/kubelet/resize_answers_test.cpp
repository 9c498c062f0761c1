#include "tests/unit/sizing/kubelet/kubelet_case.hpp"

namespace plumb::sizing {
namespace {

using kube::ResizeState;
using kube::UpdateMode;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view cache_is_in_the_way = "cannot decrease memory limits";

class LowerLimits : public testing::TestWithParam<UpdateMode>, public objects::KubeletCase {
 protected:
  void fall_to_60mi() {
    deploy_one(GetParam(), "100m/150Mi /150Mi");
    recommend("50m/60Mi");
    EXPECT_EQ(send(), "50m/60Mi /60Mi");
    answer(ResizeState::error, cache_is_in_the_way);
  }

  /// Everything but the limit is in force, and the kubelet keeps trying that.
  void wait_for_the_limit_alone() {
    fall_to_60mi();
    EXPECT_EQ(send(), "50m/60Mi /150Mi");
    EXPECT_EQ(decide(), "ResizePending");
    show_spec();
    EXPECT_EQ(send(), "50m/60Mi /60Mi");
    answer(ResizeState::error, cache_is_in_the_way);
  }

  std::string refuse() { return act({Outcome::Type::refused, holds::ResizeRefused{}}); }
};

INSTANTIATE_TEST_SUITE_P(, LowerLimits,
                         testing::Values(UpdateMode::in_place, UpdateMode::in_place_or_recreate),
                         [](const auto& mode) { return std::string{name_of(mode.param)}; });

TEST_P(LowerLimits, WaitForThePageCacheWithoutAnEvictionAndWithTheRestApplied) {
  wait_for_the_limit_alone();
  now += 48h;
  EXPECT_EQ(decide(), "ResizeFailing");
  EXPECT_THAT(held().cause, HasSubstr(cache_is_in_the_way));
  EXPECT_THAT(held().remedy, Not(HasSubstr("maxAllowed")));
  show_spec();
  EXPECT_EQ(decide(), "");
}

TEST_P(LowerLimits, AreTakenBackOnceNoLongerWanted) {
  fall_to_60mi();
  recommend("100m/150Mi");
  EXPECT_EQ(send(), "100m/150Mi /150Mi");
}

TEST_P(LowerLimits, AreTakenBackUnderRequestsOnly) {
  wait_for_the_limit_alone();
  vpa.spec.policies.push_back({.container = Name{"*"}, .requests_only = true});
  EXPECT_EQ(send(), "50m/60Mi /150Mi");
}

TEST_P(LowerLimits, HoldUpNoIncreaseAndKeepTheirRatio) {
  wait_for_the_limit_alone();
  recommend("400m/60Mi");
  send();
  answer(ResizeState::error, cache_is_in_the_way);
  EXPECT_EQ(send(), "400m/60Mi /150Mi");
  show_spec();
  recommend("400m/200Mi");
  EXPECT_EQ(send(), "400m/200Mi /200Mi");
}

TEST_P(LowerLimits, LeaveAGuaranteedPodItsMemoryAndItsClass) {
  deploy_one(GetParam(), "100m/150Mi 100m/150Mi");
  recommend("200m/60Mi");
  send();
  answer(ResizeState::error, cache_is_in_the_way);
  EXPECT_EQ(send(), "200m/150Mi 200m/150Mi");
  show_spec();
  EXPECT_EQ(send(), "200m/60Mi 200m/60Mi");
  answer(ResizeState::error, cache_is_in_the_way);
  EXPECT_EQ(decide(), "ResizeFailing");
}

TEST_P(LowerLimits, ThatTheServerRefusesDoNotStopTheRest) {
  deploy_one(GetParam(), "100m/150Mi /150Mi");
  recommend("200m/60Mi");
  EXPECT_EQ(refuse(), "resize p0");
  EXPECT_EQ(send(), "200m/60Mi /150Mi");
  show_spec();
  EXPECT_EQ(refuse(), "resize p0");
  EXPECT_EQ(decide(), "ResizeRefused");
  recommend("200m/200Mi");
  EXPECT_EQ(send(), "200m/200Mi /200Mi");
}

TEST_P(LowerLimits, BelowTheWorkingSetDoNotStopMoreCpu) {
  deploy_one(GetParam(), "100m/150Mi /150Mi");
  recommend("200m/60Mi");
  act({Outcome::Type::postponed, holds::MemoryInUse{}});
  now += 1s;
  EXPECT_EQ(send(), "200m/150Mi /150Mi");
}

TEST_P(LowerLimits, AreTakenBackOnceTheWorkingSetHasPassedThem) {
  wait_for_the_limit_alone();
  recommend("400m/60Mi");
  act({Outcome::Type::postponed, holds::MemoryInUse{}});
  now += 1s;
  EXPECT_EQ(send(), "400m/60Mi /150Mi");
}

TEST_P(LowerLimits, AreNotSentAgainForATargetThatOnlyDrifts) {
  wait_for_the_limit_alone();
  recommend("51m/59Mi", "40m/50Mi", "60m/70Mi");
  EXPECT_EQ(decide(), "ResizeFailing");
}

TEST_P(LowerLimits, LeaveTheRestWithinALimitRange) {
  limits.container.max_ratio = objects::amounts("/2");
  fall_to_60mi();
  EXPECT_EQ(send(), "50m/150Mi /150Mi");
}

TEST_P(LowerLimits, AreNoPartOfTheEndOfABoost) {
  deploy_one(GetParam(), "400m/150Mi /150Mi");
  vpa.spec.boost = {kube::CpuBoost{.factor = 4}};
  pods[0].annotations = {{"vpaCpuStartupBoost/app", R"({"requests":{"cpu":"100m"}})"}};
  recommend("100m/60Mi");
  EXPECT_EQ(send(), "100m/150Mi /150Mi");
}

class ResizeAnswers : public testing::Test, public objects::KubeletCase {};

TEST_F(ResizeAnswers, FromAnOlderKubeletAreNotTakenForAnAnswerToTheNextResize) {
  deploy(6, UpdateMode::in_place);
  for (auto& one : pods) {
    one.containers.edit()[0].restarts_on_resize.cpu = true;
    begin_resize(one, ResizeState::infeasible);
    one.resize_may_be_stale = true;
  }
  EXPECT_EQ(decide(), "ResizeInfeasible");
  recommend("150m/100Mi");
  EXPECT_EQ(act(), "resize p0, resize p1, resize p2");
  for (auto& one : pods | std::views::take(3)) begin_resize(one, ResizeState::infeasible);
  EXPECT_EQ(decide(), "ToleranceUsed");
  now = plan.revisit_at.value();
  EXPECT_EQ(decide(), "resize p3, resize p4, resize p5") << "by now it is the new answer";
}

TEST_F(ResizeAnswers, OfNoRoomForCpuDoNotKeepMemoryFromAnOomVictim) {
  deploy_one(UpdateMode::in_place, "50m/50Mi");
  recommend("200m/50Mi");
  send();
  answer(ResizeState::deferred);
  kill();
  recommend("200m/175Mi");
  EXPECT_EQ(send(), "50m/175Mi");
  EXPECT_EQ(decide(), "ResizePending");
  answer(ResizeState::deferred);
  EXPECT_EQ(decide(), "ResizePending");
  show_spec();
  EXPECT_EQ(send(), "200m/175Mi");
}

TEST_F(ResizeAnswers, HaveRemediesThatCanWork) {
  deploy_one(UpdateMode::in_place, "100m/100Mi");
  recommend("200m/200Mi");
  send();
  answer(ResizeState::infeasible, "Node didn't have enough capacity: cpu");
  EXPECT_EQ(held().remedy, "lower maxAllowed, or use mode InPlaceOrRecreate");
  answer(ResizeState::infeasible, "In-place resize of containers with swap is not supported.");
  EXPECT_THAT(held().cause, HasSubstr("swap"));
  EXPECT_THAT(held().remedy, Not(HasSubstr("maxAllowed")));

  own_by(kube::kinds::job, R"({"spec": {"backoffLimit": 0}})");
  vpa.spec.stated_mode = UpdateMode::in_place_or_recreate;
  EXPECT_THAT(held().remedy, testing::AllOf(HasSubstr("backoffLimit"), Not(HasSubstr("mode"))));
  vpa.spec.stated_mode = UpdateMode::recreate;
  EXPECT_THAT(held().remedy, HasSubstr("InPlaceOrRecreate"));
  server.resizes = false;
  EXPECT_THAT(held().remedy, Not(HasSubstr("mode")));
}

TEST_F(ResizeAnswers, ASidecarThatKeepsItsPodPendingIsResized) {
  for (const auto mode : {UpdateMode::in_place, UpdateMode::in_place_or_recreate}) {
    pods.clear();
    deploy_one(mode, "/50Mi /50Mi");
    pods[0].phase = kube::PodPhase::pending;
    kill();
    recommend("/175Mi");
    EXPECT_EQ(send(), "/175Mi /175Mi");
  }
}

TEST_F(ResizeAnswers, AreNotAskedOfAServerThatCannotGiveThem) {
  deploy_one(UpdateMode::in_place, "100m/100Mi");
  recommend("200m/200Mi");
  pods[0].pod_level = objects::shared(objects::requirements("1/1Gi 1/1Gi"));
  EXPECT_EQ(decide(), "CannotResizeInPlace");
  vpa.spec.stated_mode = UpdateMode::in_place_or_recreate;
  EXPECT_EQ(decide(), "evict p0");
  server.release = kube::Release{36};
  EXPECT_EQ(decide(), "resize p0");
  recommend("2/200Mi");
  EXPECT_EQ(decide(), "SizeWouldBeRefused");
}

TEST_F(ResizeAnswers, ABoostThatCannotEndDoesNotKeepAPodFromUpdates) {
  deploy_one(UpdateMode::recreate, "400m/100Mi");
  vpa.spec.boost = {kube::CpuBoost{.factor = 4}};
  pods[0].annotations = {{"vpaCpuStartupBoost/app", R"({"requests":{"cpu":"100m"}})"}};
  recommend("100m/100Mi");
  EXPECT_EQ(decide(), "resize p0");
  server.resizes = false;
  EXPECT_EQ(decide(), "evict p0");
}

}  // namespace
}  // namespace plumb::sizing
