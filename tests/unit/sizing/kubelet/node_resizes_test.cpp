#include <gtest/gtest.h>

#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

using kube::ResizeState;

class ResizesOnANode : public testing::Test, public objects::UpdateCase {
 protected:
  ResizesOnANode() {
    rules.resizes_skip_budget = true;
    other_resizes.emplace();
    deploy(4, kube::UpdateMode::in_place);
  }
};

TEST_F(ResizesOnANode, CountFromWhenTheyAreSentUntilTheyAreApplied) {
  EXPECT_EQ(act(), "resize p0, resize p1, resize p2");
  decide();
  EXPECT_TRUE(plan.actions.empty());
  begin_resize(pods[0], ResizeState::in_progress);
  decide();
  EXPECT_TRUE(plan.actions.empty());
  finish_resize(pods[0]);
  EXPECT_EQ(decide(), "resize p3");
}

TEST_F(ResizesOnANode, FreeTheirPlaceWhenTheKubeletTurnsThemDown) {
  for (const auto answer : {ResizeState::deferred, ResizeState::infeasible, ResizeState::error}) {
    for (const auto index : {0U, 1U, 2U}) begin_resize(pods[index], ResizeState::in_progress);
    EXPECT_EQ(decide(), "ResizePending");
    pods[0].resize = answer;
    EXPECT_EQ(decide(), "resize p3") << static_cast<int>(answer);
  }
}

TEST_F(ResizesOnANode, IncludeThoseOfOtherVpasForFiveMinutes) {
  other_resizes->assign(3, {Name{"node"}, Name{"other"}, now});
  EXPECT_EQ(decide(), "NodeBusy");
  EXPECT_EQ(plan.revisit_at, now + 500ms);
  now += 5min;
  EXPECT_EQ(decide(), "resize p0, resize p1, resize p2");
}

TEST_F(ResizesOnANode, LeaveTheToleranceToPodsOnOtherNodes) {
  rules.resizes_skip_budget = false;
  other_resizes->assign(3, {Name{"node"}, Name{"other"}, now});
  pods[3].node = Name{"idle"};
  EXPECT_EQ(decide(), "resize p3");
}

}  // namespace
}  // namespace plumb::sizing
