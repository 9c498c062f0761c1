#include "sizing/pod/pod_size.hpp"

#include <gmock/gmock.h>

#include "tests/unit/sizing/pod_case.hpp"

namespace plumb::sizing {
namespace {

using kube::ContainerRole;
using objects::amounts;
using objects::spelled;

class PodSizing : public testing::Test, public objects::PodCase {};

TEST(EffectiveLimits, AreTheTightestOfEachTypeInAnyOrder) {
  using enum kube::LimitRangeItem::Type;
  const auto range = [](std::vector<kube::LimitRangeItem> items) {
    return std::make_shared<const kube::LimitRange>(kube::LimitRange{.items = std::move(items)});
  };
  std::array ranges{
      range({{container, amounts("10m/"), amounts("2/0"), amounts("2/"), amounts("4/")},
             {pod, {}, amounts("/8Gi")}}),
      range({{container, amounts("20m/1Mi"), amounts("3/1Gi"), amounts("1/"), amounts("2/")}})};
  const NamespaceLimits expected{{amounts("20m/1Mi"), amounts("2/1Gi"), amounts("2/")},
                                 {.max = amounts("/8Gi")},
                                 amounts("1/")};
  EXPECT_EQ(effective_limits(ranges), expected);
  std::ranges::reverse(ranges);
  EXPECT_EQ(effective_limits(ranges), expected);
}

TEST_F(PodSizing, LimitsKeepTheirRatioToTheRequestsInForce) {
  add("1/1Gi 1/1Gi", "250m/200Mi").applied = objects::requirements("100m/100Mi 150m/200Mi");
  EXPECT_EQ(outcome(), "250m/200Mi 375m/400Mi");
}

TEST_F(PodSizing, ALimitBeyondSixtyFourBitsStopsThere) {
  add("/1 /1Ei", "/1Gi");
  EXPECT_EQ(outcome(), "/1Gi /9223372036854775807");
  EXPECT_TRUE(size().containers.at(0).notes.has(Resource::memory, SizeNote::limit_overflowed));
}

TEST_F(PodSizing, AStaleStatusDoesNotReachWhatThePolicyLeavesOut) {
  add("100m/100Mi", "1/1Gi");
  add("100m/100Mi", "1/1Gi");
  add("100m/100Mi", "1/1Gi").role = ContainerRole::sidecar;
  policy("c0").off = true;
  policy("c1").controlled = {.memory = true};
  EXPECT_EQ(outcome(), "100m/100Mi; 100m/1Gi; 100m/100Mi");
  ASSERT_EQ(size().containers.size(), 1);
  EXPECT_EQ(spelled(size().containers[0].lower_bound), "/1Gi");
}

TEST_F(PodSizing, AMissingLimitIsTakenToBeTheNamespacesDefault) {
  add("100m/", "500m/");
  limits = {.container = {.max = amounts("600m/")}, .default_limit = amounts("200m/")};
  EXPECT_EQ(outcome(), "300m/ 600m/");
}

TEST_F(PodSizing, AFixedLimitIsNotAssumedToMoveTowardsTheMax) {
  add("50m/ 500m/", "400m/");
  policy().requests_only = true;
  limits.container.max = amounts("1/");
  EXPECT_EQ(outcome(), "400m/ 500m/");
}

TEST_F(PodSizing, AMaxThatIsNotWholeBytesIsNotOverstepped) {
  add("/1G /1G", "/2G");
  limits.container.max = amounts("/1.1Gi");
  EXPECT_EQ(outcome(), "/1181116006 /1181116006");
}

TEST_F(PodSizing, ContainersAreScaledAlikeIntoThePodRange) {
  for (const auto* target : {"4m/", "21m/", "90m/"}) add("10m/ 10m/", target);
  limits.pod = {.min = amounts("150m/")};
  EXPECT_EQ(outcome(), "6m/ 6m/; 28m/ 28m/; 118m/ 118m/");
  limits.pod = {.max = amounts("80m/")};
  EXPECT_EQ(outcome(), "2m/ 2m/; 14m/ 14m/; 62m/ 62m/");
}

TEST_F(PodSizing, APodWithoutLimitsIsRaisedToTheMinAndMemoryIsRoundedUp) {
  for (int i = 0; i < 3; ++i) add("/1k", "/10");
  limits.pod.min = amounts("/100");
  EXPECT_EQ(outcome(), "/34; /34; /34");
}

TEST_F(PodSizing, RaisingATinyLimitToThePodsMinDoesNotMagnifyItsRounding) {
  add("100m/", "1/");
  add("100m/ 149m/", "2m/");
  limits.pod.min = amounts("500m/");
  EXPECT_EQ(outcome(), "1/; 337m/ 502m/");
}

TEST_F(PodSizing, WhatMayNotMoveIsHeldAndTheRestShareWhatIsLeft) {
  add("100m/ 100m/", "2/");
  add("100m/ 200m/", "2/");
  add("100m/ 300m/", "150m/");
  add("100m/ 100m/").role = ContainerRole::sidecar;
  add("800m/ 800m/").role = ContainerRole::init;
  policy("c1").off = true;
  policy("c2").requests_only = true;
  limits.pod.max = amounts("1/");
  EXPECT_EQ(outcome(), "400m/ 400m/; 100m/ 200m/; 150m/ 300m/; 100m/ 100m/; 800m/ 800m/");
}

TEST_F(PodSizing, OneThatMeetsItsOwnMinStaysThereAndTheOthersMakeUpForIt) {
  add("100m/ 100m/", "60m/");
  add("100m/ 100m/", "4/");
  limits = {.container = {.min = amounts("50m/")}, .pod = {.max = amounts("1/")}};
  EXPECT_EQ(outcome(), "50m/ 50m/; 950m/ 950m/");
}

TEST_F(PodSizing, OneWithoutARecommendationGivesWayOnceInAPodThatWouldBeRefused) {
  add("100m/100Mi 100m/100Mi", "400m/600Mi");
  add("400m/600Mi 400m/600Mi");
  limits.pod.max = amounts("400m/1Gi");
  const std::string halved = "200m/512Mi 200m/512Mi; 200m/512Mi 200m/512Mi";
  EXPECT_EQ(outcome(), halved);
  pod = objects::with_changes(pod, size().changes());
  EXPECT_EQ(outcome(), halved);
}

TEST_F(PodSizing, ScalingWritesNoResourceAndNoBoundThatWasNotRecommended) {
  add("100m/100Mi 100m/100Mi", "200m/");
  add("");
  add("100m/ 100m/");
  recommendation[0].lower_bound = {};
  recommendation[0].upper_bound = amounts("100/");
  limits.pod.max = amounts("1/1Gi");
  const auto wanted = size();
  ASSERT_EQ(wanted.containers.size(), 1);
  EXPECT_EQ(spelled(wanted.containers[0].wanted), "200m/ 200m/");
  EXPECT_EQ(spelled(wanted.containers[0].lower_bound), "/");
  EXPECT_EQ(spelled(wanted.containers[0].upper_bound), "900m/");
}

TEST_F(PodSizing, APolicyThatContradictsTheLimitRangeChangesNothing) {
  add("100m/ 100m/", "200m/");
  policy().min_allowed = amounts("2/");
  limits.container.max = amounts("1/");
  EXPECT_EQ(outcome(),
            "the cpu request of container c0 would be 2, above the LimitRange's max of 1");
  policy() = {.container = Name{"*"}, .max_allowed = amounts("20m/")};
  limits.pod.min = amounts("50m/");
  EXPECT_EQ(outcome(),
            "the cpu request of all containers would be 20m, below the LimitRange's min of 50m");
}

TEST_F(PodSizing, AnInitContainerCountsWithTheSidecarsBeforeIt) {
  add("100m/ 100m/", "200m/");
  add("300m/ 300m/").role = ContainerRole::sidecar;
  add("800m/ 800m/").role = ContainerRole::init;
  limits.pod.max = amounts("1/");
  EXPECT_THAT(outcome(), testing::HasSubstr("all containers would be 1100m"));
  std::swap(pod.containers.edit()[1], pod.containers.edit()[2]);
  EXPECT_FALSE(size().violation);
}

TEST_F(PodSizing, ARequestTooFarBelowAFixedLimitChangesNothing) {
  add("500m/ 1/", "100m/");
  policy().requests_only = true;
  limits.container.max_ratio = amounts("4/");
  EXPECT_THAT(outcome(), testing::HasSubstr("maxLimitRequestRatio of 4"));
}

TEST_F(PodSizing, ContainersMayNotOutgrowPodLevelResources) {
  add("100m/ 200m/", "600m/");
  pod.pod_level = std::make_shared<kube::Requirements>(objects::requirements("500m/"));
  EXPECT_THAT(outcome(), testing::EndsWith("600m, above the pod-level request of 500m"));
  pod.pod_level = std::make_shared<kube::Requirements>(objects::requirements("1/ 1/"));
  EXPECT_THAT(outcome(), testing::EndsWith("1200m, above the pod-level limit of 1"));
}

TEST_F(PodSizing, ANegativeTargetOrALimitOfZeroChangesNothing) {
  add("0/ 0/", "-1/");
  EXPECT_THAT(outcome(), testing::EndsWith("would be -1, which is negative"));
  recommendation[0].target = amounts("1/");
  EXPECT_THAT(outcome(), testing::EndsWith("would be 1, above its limit of 0"));
}

TEST_F(PodSizing, AwayFromEveryBoundOneMillicoreIsARealChange) {
  add("100m/ 150m/", "101m/");
  limits = {.container = {.max = amounts("1/")}, .pod = {.max = amounts("2/")}};
  EXPECT_FALSE(differs_by_rounding_only(pod, size()));
  recommendation[0].target = amounts("100m/");
  EXPECT_TRUE(differs_by_rounding_only(pod, size()));
}

}  // namespace
}  // namespace plumb::sizing
