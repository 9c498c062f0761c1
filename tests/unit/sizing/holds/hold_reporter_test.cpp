#include "sizing/update/hold_reporter.hpp"

#include <gmock/gmock.h>

#include "sizing/status/status.hpp"
#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

template <class... Causes>
std::vector<Hold> one_of_each(const std::variant<Causes...>&) {
  return {Causes{}...};
}

TEST(HoldTexts, AllHaveACauseAndARemedy) {
  for (auto hold : one_of_each(Hold{})) {
    // Whoever makes these four supplies some of the words.
    if (auto* const paused = std::get_if<holds::DecreasesPaused>(&hold))
      paused->message = Name{"why"};
    if (std::holds_alternative<holds::ConfigUnsupported>(hold)) hold = unusable({}, Name{"why"});
    if (auto* const pending = std::get_if<holds::PodUnschedulable>(&hold)) pending->pod = Name{"a"};
    if (auto* const cannot = std::get_if<holds::CannotResizeInPlace>(&hold)) cannot->why = "old";
    const auto text = text_of(hold);
    EXPECT_NE(text.cause, "") << reason_of(hold);
    EXPECT_NE(text.remedy, "") << reason_of(hold);
  }
}

TEST(HoldTexts, AdviseNoCapThatAPinWouldOverride) {
  auto all = one_of_each(Hold{});
  all.emplace_back(holds::PodUnschedulable{.is_capped = true});
  all.emplace_back(holds::ResizePending{.node = Name{"a"}});
  all.emplace_back(holds::MemoryCapReached{.cap = holds::MemoryCapReached::Cap::max_allowed});
  for (const auto& hold : all)
    EXPECT_THAT(text_of(hold, SizedBy::pin).remedy, testing::Not(testing::HasSubstr("Allowed")));
  EXPECT_EQ(text_of(holds::NoNodeHasRoom{}, SizedBy::pin).remedy,
            "add a node, free some room or pin a smaller size");
}

TEST(HoldTexts, NameTheWebhooksRegistrationOnlyIfItIsKnown) {
  EXPECT_EQ(text_of(holds::WebhookUnavailable{.object = {{}, Name{"plumb"}}}).object,
            "MutatingWebhookConfiguration/plumb");
  EXPECT_EQ(text_of(holds::WebhookUnavailable{}).object, "");
}

class HoldReporters : public testing::Test {
 protected:
  /// Lets the hold last, looking every second. Gives the reason that is then shown.
  std::string endure(const std::optional<Hold>& hold, Duration lasting) {
    for (const auto end = now + lasting; now < end; now += 1s) {
      events += notice.update(hold, stored, now).announces ? 1 : 0;
      std::vector<kube::Condition> wanted;
      if (notice.condition()) wanted.push_back(*notice.condition());
      if (!may_write || wanted == stored.conditions) continue;
      stored.conditions = wanted;
      ++writes;
    }
    return notice.condition() ? notice.condition()->reason.str() : "";
  }

  kube::VpaStatus stored;
  HoldReporter notice{stored, 1min};
  Time now = objects::new_year;
  bool may_write = true;
  int events = 0;
  int writes = 0;
};

TEST_F(HoldReporters, TellALastingHoldOnceWhoeverLeads) {
  EXPECT_EQ(endure(holds::Paused{}, 2h), "Paused");
  notice = {stored, 1min};
  EXPECT_EQ(endure(holds::Paused{}, 10min), "Paused");
  EXPECT_EQ(events, 1);
  EXPECT_EQ(writes, 1);
  EXPECT_EQ(endure(std::nullopt, 1s), "");
}

TEST_F(HoldReporters, SayNothingOfARolloutAndDropWhatHeldItBefore) {
  endure(holds::Paused{}, 5s);
  for (int pod = 0; pod < 20; ++pod) {
    endure(holds::RateLimited{}, 2s);
    endure(holds::ToleranceUsed{}, 7s);
  }
  EXPECT_EQ(notice.condition(), std::nullopt);
  EXPECT_EQ(events, 1);
  EXPECT_EQ(writes, 2);
}

TEST_F(HoldReporters, RewordAtMostOnceAnIntervalAndTellOnlyOfAnotherObject) {
  for (int second = 0; second < 180; ++second)
    endure(holds::RequestFailed{Name{std::to_string(second)}}, 1s);
  EXPECT_EQ(writes, 3);
  EXPECT_EQ(events, 1);
  endure(holds::DisruptionBudget{Name{"one"}}, 2min);
  endure(holds::DisruptionBudget{Name{"another"}}, 2min);
  EXPECT_EQ(events, 3);
}

TEST_F(HoldReporters, RepeatTheEventBeforeItExpiresIfTheStatusCannotBeWritten) {
  may_write = false;
  endure(holds::Paused{}, 100min);
  EXPECT_EQ(events, 4);
}

class HeldPlans : public testing::Test, public objects::UpdateCase {
 protected:
  HoldText said() {
    decide();
    return text_of(hold_to_report(plan, tracker).value());
  }
};

TEST_F(HeldPlans, NameAnUnavailablePodOnlyOnceItIsStuck) {
  deploy(2);
  group.wanted_pods = 3;
  add("200m/200Mi").ready_since.reset();
  EXPECT_EQ(said().object, "ReplicaSet/web-1");
  now = plan.revisit_at.value();
  EXPECT_EQ(said().object, "Pod/p2");
  EXPECT_EQ(said().cause,
            "at most 1 of the 3 pods of ReplicaSet/web-1 may be unavailable, and the pod p2 is not "
            "Ready");
}

TEST_F(HeldPlans, NameACappedPodThatFindsNoNode) {
  deploy(0);
  group.wanted_pods = 1;
  add("200m/200Mi").node = {};
  now += 1min;
  EXPECT_EQ(decide(), "");
  vpa.status.conditions = {condition("CappedByNodeSize", true)};
  EXPECT_EQ(decide(), "PodUnschedulable");
  EXPECT_EQ(said().object, "Pod/p0");
}

TEST_F(HeldPlans, KeepTheCauseOfAFailureWhileItIsTriedAgain) {
  vpa.spec.min_replicas = 1;
  deploy(1);
  act({Outcome::Type::postponed, holds::DisruptionBudget{Name{"guardian"}}});
  now += 1min;
  ASSERT_EQ(decide(), "evict p0");
  EXPECT_EQ(said().object, "PodDisruptionBudget/guardian");
}

TEST_F(HeldPlans, CarryTheContainersWhoseBoostCannotEnd) {
  deploy(2, kube::UpdateMode::off);
  vpa.status.recommendation.reset();
  vpa.spec.boost = {kube::CpuBoost{.factor = 2}};
  pods[0].annotations = {{"vpaCpuStartupBoost/app", "unreadable"}};
  ASSERT_EQ(decide(), "resize p0");
  EXPECT_THAT(plan.actions[0].still_boosted, testing::ElementsAre(Name{"app"}));
}

TEST_F(HeldPlans, SuggestAContainerForAPolicyThatMatchesNone) {
  const auto message = [&] {
    return find_unknown_containers(view()).value_or(kube::Condition{}).message.str();
  };
  vpa.spec.policies = {{Name{"*"}}, {Name{"apq"}}};
  EXPECT_EQ(message(), "");
  add();
  EXPECT_THAT(message(), testing::EndsWith(R"(did you mean "app"?)"));
  vpa.spec.policies[1].container = Name{"cache"};
  EXPECT_THAT(message(), testing::EndsWith("one of: app"));

  vpa.status = with_part({}, recommender_part(view(), {}, {}), now);
  pods.clear();
  EXPECT_NE(message(), "") << "it stands between the runs of a CronJob";
  add();
  vpa.spec.policies[1].container = Name{"app"};
  EXPECT_EQ(message(), "");
}

}  // namespace
}  // namespace plumb::sizing
