#include "tests/unit/sizing/kubelet/kubelet_case.hpp"

namespace plumb::sizing {
namespace {

using kube::UpdateMode;
using testing::HasSubstr;

class Fallbacks : public testing::Test, public objects::KubeletCase {
 protected:
  std::string why_evicted() {
    return decide() == "evict p0" ? plan.actions[0].why_not_resized.str() : "it is not evicted";
  }

  static Outcome forbidden(Outcome::Type type) {
    return {.type = type, .cause = holds::ResizeRefused{Name{"RBAC"}}, .lacks_permission = true};
  }
};

TEST_F(Fallbacks, AreAvoidedByKeepingABurstablePodJustBelowItsLimits) {
  struct Row {
    std::string_view has;
    bool requests_only;
    std::string_view target;
    std::string_view gets;
  };
  const std::vector<Row> rows{{"100m/100Mi 200m/200Mi", true, "1/1Gi", "199m/200Mi 200m/200Mi"},
                              {"200m/1M 200m/2M", true, "1/1Gi", "200m/1999999 200m/2M"},
                              {"999m/1Gi 1/1Gi", false, "10m/1Gi", "10m/1Gi 11m/1Gi"},
                              {"1/1Gi 1/1Gi", false, "2/2Gi", "2/2Gi 2/2Gi"}};
  for (const auto& [has, requests_only, target, gets] : rows) {
    objects::KubeletCase it;
    it.deploy_one(UpdateMode::in_place_or_recreate, has);
    it.vpa.spec.policies = {{.container = Name{"*"}, .requests_only = requests_only}};
    it.recommend(target);
    EXPECT_EQ(it.send(), gets);
    it.show_spec();
    it.now += 24h;
    EXPECT_EQ(it.decide(), "") << gets;
  }
}

TEST_F(Fallbacks, AreForeseenWhereTheQosClassMustChange) {
  deploy_one(UpdateMode::in_place_or_recreate, "");
  recommend("100m/100Mi");
  EXPECT_THAT(why_evicted(), HasSubstr("from BestEffort to Burstable"));
  write_spec("1/1Gi 1/1Gi");
  show_spec();
  vpa.spec.policies = {{.container = Name{"*"}, .requests_only = true}};
  EXPECT_THAT(why_evicted(), HasSubstr("from Guaranteed to Burstable"));
  vpa.spec.stated_mode = UpdateMode::in_place;
  EXPECT_EQ(decide(), "ResizeRefused");
  EXPECT_THAT(held().cause, HasSubstr("would refuse"));
}

TEST_F(Fallbacks, SayWhatTheServerOrTheKubeletSaid) {
  deploy_one(UpdateMode::in_place_or_recreate, "100m/100Mi");
  recommend("200m/200Mi");
  server.resizes = false;
  EXPECT_EQ(why_evicted(), why_not_resizable(server));
  server.resizes = true;
  act({Outcome::Type::refused, holds::ResizeRefused{Name{"no way"}}});
  act({Outcome::Type::postponed, holds::DisruptionBudget{}});
  now += 1min;
  EXPECT_THAT(why_evicted(), HasSubstr("no way"));
  tracker = {};
  send();
  answer(kube::ResizeState::infeasible, "too large");
  EXPECT_THAT(why_evicted(), HasSubstr("too large"));
  vpa.spec.stated_mode = UpdateMode::recreate;
  EXPECT_EQ(why_evicted(), "");
}

TEST_F(Fallbacks, WaitAMinuteForTheRightToResize) {
  deploy_one(UpdateMode::in_place_or_recreate, "100m/100Mi");
  recommend("200m/200Mi");
  for (int tries = 0; tries < 5; ++tries, now += 15s)
    EXPECT_EQ(act(forbidden(Outcome::Type::refused)), "resize p0");
  EXPECT_EQ(act(forbidden(Outcome::Type::postponed)), "evict p0");
  now += 1min;
  EXPECT_EQ(decide(), "resize p0") << "all rights were gone, and may be back";
}

TEST_F(Fallbacks, NameAnInjectedContainerThatIsKilledAndCannotBeSized) {
  deploy_one(UpdateMode::recreate, "100m/100Mi");
  recommend("100m/100Mi");
  vpa.status.recommendation->push_back({Name{"agent"}, objects::amounts("/200Mi")});
  pods[0].containers.edit().push_back(
      {.name = Name{"agent"}, .spec = objects::requirements("/64Mi /64Mi"), .is_injected = true});
  EXPECT_EQ(decide(), "");
  pods[0].containers.edit()[1].oom_kill = {now - 1s, now};
  EXPECT_EQ(decide(), "InjectedContainer");
  EXPECT_EQ(held().object, "container/agent");
  now += 30min;
  EXPECT_EQ(decide(), "");
}

}  // namespace
}  // namespace plumb::sizing
