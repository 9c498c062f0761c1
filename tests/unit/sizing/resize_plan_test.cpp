#include <gmock/gmock.h>

#include "kube/api/boost_annotation.hpp"
#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

using kube::ResizeState;
using kube::UpdateMode;

class ResizePlans : public testing::Test, public objects::UpdateCase {
 protected:
  void deploy_alone(UpdateMode mode) {
    vpa.spec.min_replicas = 1;
    deploy(1, mode);
  }

  /// From 100m to 400m, for a minute.
  void boost(kube::Pod& pod) {
    vpa.spec.boost = {kube::CpuBoost{.factor = 4, .duration = 60s}};
    const auto [key, value] = kube::boost_annotation(Name{"app"}, pod.containers[0].spec);
    pod.annotations = {{key, value}};
    pod.containers.edit()[0].spec.requests.cpu = objects::quantity("400m");
    finish_resize(pod);
  }
};

TEST_F(ResizePlans, WaitForTheKubeletAndEvictOnlyWhereTheModeAllowsIt) {
  struct Row {
    ResizeState state;
    Duration after;
    std::string_view or_recreate;
    std::string_view in_place;
  };
  const std::vector<Row> rows{{ResizeState::none, 0s, "ResizePending", "ResizePending"},
                              {ResizeState::deferred, 299s, "ResizePending", "ResizePending"},
                              {ResizeState::deferred, 301s, "evict p0", "ResizePending"},
                              {ResizeState::in_progress, 59min, "ResizePending", "ResizePending"},
                              {ResizeState::in_progress, 61min, "evict p0", "ResizePending"},
                              {ResizeState::infeasible, 0s, "evict p0", "ResizeInfeasible"},
                              {ResizeState::error, 59min, "ResizeFailing", "ResizeFailing"},
                              {ResizeState::error, 61min, "evict p0", "ResizeFailing"},
                              {ResizeState::unknown, 0s, "evict p0", "ResizePending"}};
  deploy_alone(UpdateMode::in_place);
  for (const auto& [state, after, or_recreate, in_place] : rows) {
    SCOPED_TRACE(fmt::format("{} {}", static_cast<int>(state), kube::format_duration(after)));
    tracker = {};
    begin_resize(pods[0], state);
    now += after;
    vpa.spec.stated_mode = UpdateMode::in_place_or_recreate;
    EXPECT_EQ(decide(), or_recreate);
    vpa.spec.stated_mode = UpdateMode::in_place;
    EXPECT_EQ(decide(), in_place);
  }
}

TEST_F(ResizePlans, LeaveAPendingPodAlone) {
  deploy_alone(UpdateMode::in_place);
  pods[0].phase = kube::PodPhase::pending;
  EXPECT_EQ(decide(), "PodPending");
}

TEST_F(ResizePlans, UseTheBudgetUntilTheResizeIsInForce) {
  deploy(3, UpdateMode::in_place);
  EXPECT_EQ(act(), "resize p0");
  EXPECT_EQ(decide(), "ToleranceUsed");
  begin_resize(pods[0], ResizeState::in_progress);
  tracker = {};
  EXPECT_EQ(decide(), "ToleranceUsed");
  finish_resize(pods[0]);
  EXPECT_EQ(decide(), "resize p1");
}

TEST_F(ResizePlans, TimeEachResizeFromItsOwnStart) {
  deploy_alone(UpdateMode::in_place_or_recreate);
  for (const auto* target : {"200m/200Mi", "300m/300Mi"}) {
    recommend(target);
    EXPECT_EQ(act(), "resize p0");
    begin_resize(pods[0], ResizeState::none);
    EXPECT_EQ(decide(), "ResizePending");
    EXPECT_EQ(plan.revisit_at, now + 1h);
    finish_resize(pods[0]);
    EXPECT_EQ(decide(), "");
    now += 2h;
  }
}

TEST_F(ResizePlans, TryLessThanWhatWasInfeasibleButNotMore) {
  deploy_alone(UpdateMode::in_place);
  begin_resize(pods[0], ResizeState::infeasible);
  recommend("300m/200Mi");
  EXPECT_EQ(decide(), "ResizeInfeasible");
  recommend("150m/200Mi");
  EXPECT_EQ(decide(), "resize p0");
  recommend("100m/100Mi");
  EXPECT_EQ(decide(), "resize p0") << "the spec goes back to what the pod has";
}

TEST_F(ResizePlans, EvictAfterARefusalButNotAfterAPassingFailure) {
  deploy_alone(UpdateMode::in_place_or_recreate);
  EXPECT_EQ(act({Outcome::Type::postponed, holds::RequestFailed{}, true}), "resize p0");
  EXPECT_EQ(decide(), "RequestFailed");
  now += 5s;
  EXPECT_EQ(act({Outcome::Type::refused, holds::ResizeRefused{}}), "resize p0");
  EXPECT_EQ(decide(), "evict p0");
}

TEST_F(ResizePlans, BackOffFromARefusedSizeUnlessLessIsWanted) {
  deploy_alone(UpdateMode::in_place);
  for (const auto wait : {1min, 2min, 4min}) {
    now = plan.revisit_at.value_or(now);
    EXPECT_EQ(act({Outcome::Type::refused, holds::ResizeRefused{}}), "resize p0");
    EXPECT_EQ(decide(), "ResizeRefused");
    EXPECT_EQ(plan.revisit_at, now + wait);
  }
  recommend("150m/200Mi");
  EXPECT_EQ(decide(), "resize p0");
}

TEST_F(ResizePlans, SkipBudgetAndMinimumOnlyIfNothingRestarts) {
  rules.resizes_skip_budget = true;
  vpa.spec.min_replicas = 3;
  deploy(2, UpdateMode::in_place_or_recreate);
  EXPECT_EQ(decide(), "resize p0, resize p1");
  for (auto& pod : pods) pod.containers.edit()[0].restarts_on_resize.memory = true;
  EXPECT_EQ(decide(), "TooFewReplicas");
  recommend("200m/100Mi");
  EXPECT_EQ(decide(), "resize p0, resize p1");
}

TEST_F(ResizePlans, EndAnExpiredBoostInEveryModeEvenBelowTheMinimum) {
  deploy(1);
  boost(pods[0]);
  EXPECT_EQ(decide(), "");
  now = plan.revisit_at.value() + 1s;
  for (const auto mode : kube::all_update_modes) {
    vpa.spec.stated_mode = mode;
    ASSERT_EQ(decide(), "resize p0") << name_of(mode);
    EXPECT_THAT(plan.actions[0].ended_boosts, testing::ElementsAre(Name{"vpaCpuStartupBoost/app"}));
    EXPECT_EQ(plan.actions[0].changes.at(0).resources.requests.cpu,
              objects::quantity(mode == UpdateMode::off ? "100m" : "200m"));
  }
}

TEST_F(ResizePlans, EndEveryBoostThatAnHpaCountsAtOnce) {
  deploy(4, UpdateMode::initial);
  for (auto& pod : pods) boost(pod);
  pods[3].ready_since.reset();
  hpas = {{objects::shared(kube::Hpa{.spec = {.metrics = {{Resource::cpu, {}, 50}}}})}};
  ASSERT_EQ(decide(), "resize p0, resize p1, resize p2");
  EXPECT_TRUE(plan.actions[0].need.skips_rate_limit());
  EXPECT_EQ(plan.actions[0].changes.at(0).resources.requests.cpu, objects::quantity("100m"));
}

TEST_F(ResizePlans, DoNotWaiveTheMinimumForABoostedPodsSiblings) {
  vpa.spec.min_replicas = 3;
  deploy(2);
  boost(pods[0]);
  EXPECT_EQ(decide(), "TooFewReplicas");
}

TEST_F(ResizePlans, GiveMemoryToABoostedPodThatIsKilledAsItStarts) {
  deploy_alone(UpdateMode::in_place_or_recreate);
  boost(pods[0]);
  pods[0].ready_since.reset();
  EXPECT_EQ(decide(), "");
  pods[0].containers.edit()[0].oom_kill = {now - 5s, now};
  ASSERT_EQ(decide(), "resize p0");
  EXPECT_EQ(plan.actions[0].changes.at(0).resources.requests, objects::amounts("/200Mi"));
  EXPECT_THAT(plan.actions[0].ended_boosts, testing::IsEmpty());
  recommend("200m/100Mi");
  EXPECT_EQ(decide(), "") << "the boost is no reason to update it";
}

TEST_F(ResizePlans, NeverEvictOverTheEndOfABoost) {
  deploy_alone(UpdateMode::in_place_or_recreate);
  boost(pods[0]);
  now += 2min;
  EXPECT_EQ(act({Outcome::Type::refused, holds::ResizeRefused{}}), "resize p0");
  EXPECT_EQ(decide(), "ResizeRefused");
  now += 1min;
  EXPECT_EQ(act(), "resize p0");
  pods[0].annotations = {};
  begin_resize(pods[0], ResizeState::in_progress);
  now += 2h;
  EXPECT_EQ(decide(), "ResizePending");
}

}  // namespace
}  // namespace plumb::sizing
