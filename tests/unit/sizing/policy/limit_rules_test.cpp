#include <gmock/gmock.h>

#include "kube/api/object.hpp"
#include "tests/unit/sizing/policy/ruled_case.hpp"

namespace plumb::sizing {
namespace {

using objects::PodCase;
using objects::RuledCase;

PodCase one_container(std::string_view resources, std::string_view target = "200m/400Mi") {
  PodCase given;
  given.add(resources, target);
  return given;
}

std::string as_new_pod(const PodCase& given, std::string_view rules) {
  return objects::spelled(RuledCase{given, rules}.admitted());
}

std::string as_resized_pod(PodCase given, std::string_view rules) {
  given.spec.stated_mode = kube::UpdateMode::in_place_or_recreate;
  const auto size = RuledCase{given, rules}.size_of_running(given.pod);
  return objects::spelled(objects::with_changes(given.pod, size.changes()));
}

TEST(LimitRules, GiveANewPodItsLimits) {
  const auto given = one_container("100m/100Mi 400m/300Mi");
  EXPECT_EQ(as_new_pod(given, "cpu=Ratio"), "200m/400Mi 800m/1200Mi");
  EXPECT_EQ(as_new_pod(given, "cpu=Keep,memory=Keep"), "200m/400Mi 400m/400Mi");
  EXPECT_EQ(as_new_pod(given, "cpu=None,memory=1x"), "200m/400Mi /400Mi");
  EXPECT_EQ(as_new_pod(given, " memory = +256Mi , cpu=1.5x"), "200m/400Mi 300m/656Mi");
  EXPECT_EQ(as_new_pod(given, "cpu=1.001x,memory=1.001x"), "200m/400Mi 201m/401Mi");
}

TEST(LimitRules, AddALimitOnlyByAMultipleOrAnAmount) {
  const auto given = one_container("100m/100Mi");
  EXPECT_EQ(as_new_pod(given, "cpu=Keep,memory=None"), "200m/400Mi");
  EXPECT_EQ(as_new_pod(given, "cpu=+100m,memory=2x"), "200m/400Mi 300m/800Mi");
}

TEST(LimitRules, RemoveALimitWithoutARecommendationButNotInModeOff) {
  auto given = one_container("100m/100Mi 400m/300Mi", "");
  EXPECT_EQ(as_new_pod(given, "cpu=None,memory=1x"), "100m/100Mi /300Mi");
  given.spec.stated_mode = kube::UpdateMode::off;
  EXPECT_EQ(as_new_pod(given, "cpu=None"), "100m/100Mi 400m/300Mi");
}

TEST(LimitRules, LeaveAloneWhatTheContainerPolicyExcludes) {
  auto given = one_container("100m/100Mi 400m/500Mi");
  given.policy().requests_only = true;
  EXPECT_EQ(as_new_pod(given, "cpu=None,memory=1x"), "200m/400Mi 400m/500Mi");
}

TEST(LimitRules, ObeyLimitRanges) {
  auto given = one_container("100m/100Mi 400m/200Mi");
  given.limits.container.max = given.limits.default_limit = objects::amounts("1/600Mi");
  EXPECT_EQ(as_new_pod(given, "cpu=None,memory=2x"), "200m/400Mi 800m/600Mi");
  given.limits = {};
  given.limits.container.max_ratio.memory = objects::quantity("2");
  EXPECT_EQ(as_new_pod(given, "cpu=Keep,memory=3x"), "200m/400Mi 400m/800Mi");
}

TEST(LimitRules, KeepALimitThatAQuotaMayDemand) {
  const RuledCase ruled{one_container("100m/100Mi 400m/200Mi"), "cpu=None,memory=None"};
  const auto quota = objects::must(kube::parse_as<kube::QuotaPtr>(
      kube::kinds::quota, R"({"metadata": {"name": "q"}, "spec": {"hard": {"limits.cpu": "10"}},
          "status": {"hard": {"limits.cpu": "10"}, "used": {"limits.cpu": "1"}}})"));
  EXPECT_EQ(objects::spelled(ruled.admitted(QuotaAccount{std::array{quota}})), "200m/400Mi 800m/");
  EXPECT_EQ(objects::spelled(ruled.admitted(QuotaAccount::unknown())), "200m/400Mi 800m/800Mi");
}

TEST(LimitRules, NeitherRemoveALimitNorChangeTheQosClassInAResize) {
  EXPECT_EQ(as_resized_pod(one_container("100m/100Mi 400m/300Mi"), "cpu=None,memory=1x"),
            "200m/400Mi 800m/400Mi");
  EXPECT_EQ(as_resized_pod(one_container("300m/100Mi 400m/300Mi"), "cpu=None,memory=1x"),
            "200m/400Mi 400m/400Mi");
  EXPECT_EQ(as_resized_pod(one_container("100m/100Mi 100m/100Mi"), "cpu=None,memory=2x"),
            "200m/400Mi 200m/400Mi");
  auto burstable = one_container("100m/100Mi 400m/300Mi");
  EXPECT_NE(as_resized_pod(burstable, "cpu=1x,memory=1x"), "200m/400Mi 200m/400Mi");
  burstable.spec.stated_mode = kube::UpdateMode::in_place_or_recreate;
  EXPECT_EQ(as_new_pod(burstable, "cpu=1x,memory=1x"), "200m/400Mi 200m/400Mi");
}

TEST(LimitRules, ThatCannotBeReadSayWhy) {
  for (const auto& [text, words] : {std::pair{"cpu", "is not cpu=RULE or memory=RULE"},
                                    {"gpu=None", "is not cpu=RULE"},
                                    {"cpu=None,cpu=Keep", "cpu has two rules"},
                                    {"cpu=0.9x", "from 1x to 100x"},
                                    {"cpu=1e1x", "from 1x to 100x"},
                                    {"memory=+256m", "such as +256Mi"},
                                    {"memory=256Mi", "is not Ratio, Keep, None"}}) {
    EXPECT_THAT(objects::error_of(parse_limit_rules(text)), testing::HasSubstr(words));
  }
}

}  // namespace
}  // namespace plumb::sizing
