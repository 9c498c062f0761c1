#include <gmock/gmock.h>

#include "sizing/inventory/inventory.hpp"
#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

class QuotasInUse : public testing::Test, public objects::UpdateCase {
 protected:
  void set_quota(std::string_view hard, std::string_view used,
                 std::vector<kube::Quota::Scope> scopes = {}) {
    quota = objects::shared(kube::Quota{{.key = {vpa.meta.key.ns, Name{"team"}}},
                                        objects::requirements(hard),
                                        objects::requirements(used),
                                        std::move(scopes)});
    inventory.apply(kube::kinds::quota, {quota});
  }

  void show_pods() {
    for (auto& pod : pods) {
      pod.meta.version += "1";
      inventory.apply(kube::kinds::pod, {objects::shared(pod)});
    }
  }

  std::string in_use(QuotaUsage::Pods counted = QuotaUsage::Pods::also_terminating) {
    show_pods();
    return objects::spelled(inventory.quotas_in(vpa.meta.key.ns, counted).at(0)->used);
  }

  Inventory inventory{{}, {}};
  kube::QuotaPtr quota;
};

TEST_F(QuotasInUse, HoldAnEvictionThatOnlyAStatusWhichMissesAPodHasRoomFor) {
  deploy(2);
  add("587m/200Mi");
  add("587m/200Mi");
  group.wanted_pods = 4;
  recommend("587m/200Mi");
  now += 1min;
  set_quota("1500m", "787m");
  show_pods();
  const auto quotas = [this] { return QuotaAccount{inventory.quotas_in(vpa.meta.key.ns)}; };
  const auto seen = view();
  plan = plan_updates({seen, tracker, replacements, reverts, external, rules, now, {quotas}});
  EXPECT_THAT(plan.actions, testing::IsEmpty());
  EXPECT_EQ(reason_of(plan.held.at(0).hold), "ResourceQuota");
}

TEST_F(QuotasInUse, AreTheLargerOfTheStatusAndThePodsOnEachLine) {
  add("100m/1Gi 300m/");
  add("100m/");
  show_pods();
  set_quota("9/9Gi 9/", "900m/0 0/");
  EXPECT_EQ(in_use(), "900m/1Gi 300m/");
  inventory.apply(kube::kinds::quota, {quota, true});
  add("/1Gi");
  show_pods();
  set_quota("9/9Gi", "0/0");
  EXPECT_EQ(in_use(), "200m/2Gi");
}

TEST_F(QuotasInUse, FollowAPodThroughAResizeToItsEnd) {
  set_quota("9/9Gi", "0/0");
  auto& pod = add("100m/2Gi");
  recommend("300m/1Gi");
  begin_resize(pod, kube::ResizeState::deferred);
  EXPECT_EQ(in_use(), "300m/2Gi");
  pod.resize = kube::ResizeState::infeasible;
  EXPECT_EQ(in_use(), "100m/2Gi");
  finish_resize(pod);
  pod.meta.deleting = true;
  EXPECT_EQ(in_use(), "300m/1Gi");
  EXPECT_EQ(in_use(QuotaUsage::Pods::live), "0/0");
  pod.phase = kube::PodPhase::failed;
  EXPECT_EQ(in_use(), "0/0");
}

TEST_F(QuotasInUse, CountOnlyPodsThatAreCertainlyInScope) {
  add("100m/").has_deadline = true;
  add("20m/").priority_class = Name{"high"};
  const std::vector<std::pair<kube::Quota::Scope, std::string_view>> cases{
      {{Name{"Terminating"}}, "100m/"},
      {{Name{"NotTerminating"}}, "20m/"},
      {{Name{"NotBestEffort"}}, "120m/"},
      {{Name{"PriorityClass"}, {Name{"high"}}}, "20m/"},
      {{Name{"PriorityClass"}, {Name{"high"}}, true}, "100m/"},
      {{Name{"CrossNamespacePodAffinity"}}, "0/"}};
  for (const auto& [scope, expected] : cases) {
    set_quota("9/", "0/", {scope});
    EXPECT_EQ(in_use(), expected) << scope.name.view();
  }
}

}  // namespace
}  // namespace plumb::sizing
