#include <gmock/gmock.h>

#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

class WorkloadBudgets : public testing::Test, public objects::UpdateCase {
 protected:
  void SetUp() override { vpa.spec.target = kube::ObjectRef::from("apps/v1", "Deployment", "web"); }

  /// Moves the pods that have been added to a group of their own.
  void set_aside(std::string_view name) {
    auto& other = other_groups.emplace_back(group);
    other.owner.name = Name{name};
    other.wanted_pods = std::ssize(pods);
    for (const auto& pod : std::exchange(pods, {})) other.pods.push_back(objects::shared(pod));
  }
};

TEST_F(WorkloadBudgets, AreUsedByTheUnreadyPodsOfAStuckRollout) {
  for (int pod = 0; pod < 8; ++pod) add("200m/200Mi").ready_since.reset();
  set_aside("web-2");
  wanted_in_all = 10;
  deploy(5);
  now += 1h;
  for (const auto mode : {kube::UpdateMode::recreate, kube::UpdateMode::in_place}) {
    vpa.spec.stated_mode = mode;
    ASSERT_EQ(decide(), "ToleranceUsed");
    EXPECT_EQ(text_of(plan.held.at(0).hold).cause,
              "at most 5 of the 10 pods of Deployment/web may be unavailable, and the pod p0 is "
              "not Ready");
  }
  add();
  EXPECT_EQ(decide(), "resize p8");
}

TEST_F(WorkloadBudgets, AreUsedByPodsThatARolloutCannotCreate) {
  wanted_in_all = 10;
  deploy(5);
  EXPECT_EQ(decide(), "ToleranceUsed");
}

TEST_F(WorkloadBudgets, AreSharedByTheActionsOfAllGroups) {
  group.owner.kind = Name{"StatefulSet"};
  vpa.spec.min_replicas = 1;
  for (const auto* const name : {"a", "b", "c"}) {
    add();
    set_aside(name);
  }
  deploy(1);
  decide();
  EXPECT_EQ(plan.actions.size(), 2);
}

TEST_F(WorkloadBudgets, AreNotUsedByAJobThatHasFailed) {
  group.owner = {Name{"batch"}, Name{"Job"}, Name{"today"}};
  for (int pod = 0; pod < 4; ++pod) add().phase = kube::PodPhase::failed;
  set_aside("yesterday");
  deploy(4);
  for (auto& pod : pods) pod.is_safe_to_evict = true;
  EXPECT_EQ(decide(), "evict p4, evict p5");
}

}  // namespace
}  // namespace plumb::sizing
