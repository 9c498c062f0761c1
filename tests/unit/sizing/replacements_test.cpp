#include <gmock/gmock.h>

#include "tests/unit/sizing/update_case.hpp"

namespace plumb::sizing {
namespace {

class ReplacementChecks : public testing::Test, public objects::UpdateCase {
 protected:
  using Finding = Replacements::Finding;

  void SetUp() override { deploy(4); }

  /// Gives how many pods were evicted.
  std::size_t evict() {
    act();
    for (const auto& action : plan.actions) {
      replacements.expect_for(action.pod, now);
      std::erase_if(pods, [&](const auto& pod) { return pod.meta.uid == action.pod->meta.uid; });
    }
    return plan.actions.size();
  }

  Finding replace_with(std::string_view resources, kube::StringMap annotations = {}) {
    const auto before = view();
    now += 1s;
    add(resources).annotations = std::move(annotations);
    return replacements.observe(before, view(), rules, now);
  }

  void revise(std::string_view target) {
    const auto before = view();
    recommend(target);
    replacements.observe(before, view(), rules, now);
  }

  void fail_once() {
    ASSERT_EQ(evict(), 2);
    EXPECT_EQ(replace_with("100m/100Mi"), Finding::unchanged);
    EXPECT_EQ(replace_with("100m/100Mi"), Finding::none) << "evicted together, so counted once";
  }
};

TEST_F(ReplacementChecks, JudgeABoostedPodByItsMemory) {
  const kube::StringMap boosted{{"vpaCpuStartupBoost/app", "{}"}};
  ASSERT_EQ(evict(), 2);
  EXPECT_EQ(replace_with("800m/200Mi", boosted), Finding::sized);
  EXPECT_EQ(replace_with("400m/100Mi", boosted), Finding::unchanged);
}

TEST_F(ReplacementChecks, PauseEverLongerAndTryOnePodAtATimeUntilOneIsSized) {
  fail_once();
  for (const auto pause : {2min, 4min, 8min}) {
    EXPECT_EQ(decide(), "ReplacementUnchanged");
    now = plan.revisit_at.value();
    EXPECT_EQ(evict(), 1);
    EXPECT_EQ(evict(), 0);
    EXPECT_EQ(replace_with("100m/100Mi"), Finding::unchanged);
    EXPECT_EQ(replacements.paused_until(), now + pause);
  }
  now = replacements.paused_until();
  EXPECT_EQ(evict(), 1);
  EXPECT_EQ(replace_with("200m/200Mi"), Finding::sized);
  EXPECT_EQ(replacements.condition(), std::nullopt);
  EXPECT_EQ(evict(), 2);
}

TEST_F(ReplacementChecks, ResumeThePauseFromTheStatusAndForgetItADayLater) {
  fail_once();
  const auto recorded = replacements.condition().value();
  Replacements successor;
  successor.resume({.conditions = {recorded}});
  EXPECT_EQ(successor.paused_until(), replacements.paused_until());
  EXPECT_EQ(successor.condition(), recorded);
  successor.forget_old(now + 25h);
  EXPECT_FALSE(successor.has_failed());
}

TEST_F(ReplacementChecks, AcceptTheSizeThatWasRecommendedAMomentAgo) {
  evict();
  revise("900m/900Mi");
  EXPECT_EQ(replace_with("200m/200Mi"), Finding::sized);
  EXPECT_EQ(replace_with("150m/150Mi"), Finding::unchanged) << "another webhook rewrote it";
}

TEST_F(ReplacementChecks, AcceptTheSizeThatTheSpecAllowedAMomentAgo) {
  evict();
  const auto before = view();
  vpa.spec.policies = {{.container = Name{"*"}, .min_allowed = objects::amounts("900m/900Mi")}};
  replacements.observe(before, view(), rules, now);
  EXPECT_EQ(replace_with("200m/200Mi"), Finding::sized);
}

TEST_F(ReplacementChecks, OnlyWaitBrieflyForAWebhookWhoseCacheLags) {
  recommend("100m/100Mi");
  revise("200m/200Mi");
  evict();
  EXPECT_EQ(replace_with("100m/100Mi"), Finding::none);
  EXPECT_FALSE(replacements.has_failed());
  EXPECT_EQ(replacements.paused_until(), now + 10s);
}

TEST_F(ReplacementChecks, DoNotJudgeAPodThatReplacesNoEviction) {
  EXPECT_EQ(replace_with("100m/100Mi"), Finding::none);
  replacements.expect_for(objects::shared(pods[0]), now);
  replacements.withdraw(pods[0]);
  EXPECT_EQ(replace_with("100m/100Mi"), Finding::none);
  replacements.expect_for(objects::shared(pods[0]), now);
  replacements.forget_old(now + 2h);
  EXPECT_EQ(replace_with("100m/100Mi"), Finding::none);
}

}  // namespace
}  // namespace plumb::sizing
