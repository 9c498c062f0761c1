#include "sizing/pod/boost.hpp"

#include <gmock/gmock.h>

#include "kube/api/boost_annotation.hpp"
#include "tests/unit/sizing/pod_case.hpp"

namespace plumb::sizing {
namespace {

using objects::amounts;
using objects::quantity;
using objects::spelled;
using objects::with_changes;
using testing::ElementsAre;
using testing::IsEmpty;

kube::StartupBoost times(std::int64_t factor, std::optional<std::chrono::seconds> duration = {}) {
  return {kube::CpuBoost{.factor = factor, .duration = duration}};
}

kube::StartupBoost plus(std::string_view cpu) {
  return {kube::CpuBoost{.type = kube::CpuBoost::Type::quantity, .quantity = quantity(cpu)}};
}

class Boost : public testing::Test, public objects::PodCase {
 protected:
  Result<kube::PodPatch> patch() const {
    return add_boosts({size().changes()}, pod, spec, limits, max_cpu);
  }
  std::string boosted() const { return spelled(with_changes(pod, objects::must(patch()).changes)); }

  /// The pod becomes what the webhook makes of it, and is Ready.
  void start() {
    const auto made = objects::must(patch());
    std::vector<kube::StringMap::Entry> annotations;
    annotations.reserve(made.annotations.size());
    for (const auto& [key, value] : made.annotations) annotations.emplace_back(key, value);
    pod = with_changes(pod, made.changes);
    pod.annotations = kube::StringMap{annotations};
    pod.ready_since = ready;
  }

  BoostRemoval unboost(Duration after = 0s) const {
    return end_boost(pod, spec, recommendation, limits, ready + after);
  }
  std::string unboosted(Duration after = 0s) const {
    return spelled(with_changes(pod, unboost(after).changes));
  }

  const Time ready{1000h};
  kube::Quantity max_cpu;
};

TEST_F(Boost, StartsFromTheRecommendationElseTheOwnRequestAndSavesTheOwn) {
  add("50m/10Mi 100m/", "100m/20Mi");
  add("100m/");
  spec.boost = times(2);
  policy("c1").boost = plus("500m");
  EXPECT_EQ(boosted(), "200m/20Mi 400m/; 600m/");
  EXPECT_EQ(patch()->annotations.at(0),
            kube::boost_annotation(Name{"c0"}, objects::requirements("50m/10Mi 100m/")));
}

TEST_F(Boost, IsLeftOutWhereItIsEmptyOrTheContainerOptsOut) {
  for (const auto* resources : {"100m/", "100m/", "/10Mi", "100m/", "100m/"}) add(resources);
  spec.boost = times(2);
  policy("c0").boost = kube::StartupBoost{};
  policy("c1").off = true;
  policy("c3").boost = times(1);
  policy("c4").boost = plus("-50m");
  EXPECT_THAT(patch()->changes, IsEmpty());
  EXPECT_THAT(patch()->annotations, IsEmpty());
}

TEST_F(Boost, FailsWithoutItsOperand) {
  add("100m/");
  spec.boost = times(0);
  EXPECT_THAT(objects::error_of(patch()), testing::StartsWith("container c0: "));
  spec.boost = {kube::CpuBoost{.type = kube::CpuBoost::Type::quantity}};
  EXPECT_THAT(objects::error_of(patch()), testing::EndsWith("has no quantity"));
}

TEST_F(Boost, StopsAtTheFlagButNeverBelowTheBase) {
  add("100m/");
  add("1/");
  spec.boost = times(10);
  max_cpu = quantity("500m");
  EXPECT_EQ(boosted(), "500m/; 1/");
}

TEST_F(Boost, StopsAtTheLimitRanges) {
  add("100m/ 200m/");
  add("100m/ 100m/");
  spec.boost = times(INT32_MAX);
  limits = {.container = {.max = amounts("1/")}, .pod = {.max = amounts("1500m/")}};
  EXPECT_EQ(boosted(), "500m/ 1/; 500m/ 500m/");
}

TEST_F(Boost, KeepsTheQosClass) {
  auto& resources = add("").spec;
  policy().requests_only = true;
  spec.boost = plus("100m");
  const std::map<std::string, std::string> outcomes{{"/", "/"},
                                                    {"1/1Gi 1/1Gi", "1/1Gi 1/1Gi"},
                                                    {"950m/1Gi 1/1Gi", "999m/1Gi 1/1Gi"},
                                                    {"900m/1Gi 1/1Gi", "999m/1Gi 1/1Gi"},
                                                    {"900m/1Mi 1/1Gi", "1/1Mi 1/1Gi"}};
  for (const auto& [before, after] : outcomes) {
    resources = objects::requirements(before);
    EXPECT_EQ(boosted(), after);
  }
}

TEST_F(Boost, IsNotDoubledWhenTheWebhookIsCalledAgain) {
  add("100m/ 150m/");
  spec.boost = times(2);
  start();
  EXPECT_EQ(boosted(), "200m/ 300m/");
}

TEST_F(Boost, EndsForEachContainerAfterItsOwnDurationAndTouchesNoOther) {
  add("10m/", "10m/");
  add("20m/", "20m/");
  add("30m/", "30m/");
  spec.boost = times(20, 65s);
  policy("c1").boost = times(20, 185s);
  policy("c2").boost = kube::StartupBoost{};
  EXPECT_FALSE(is_boosted(pod));
  start();
  for (auto& advice : recommendation) advice.target = amounts("50m/");
  EXPECT_TRUE(is_boosted(pod));
  EXPECT_EQ(next_boost_expiry(pod, spec), ready + 65s);
  EXPECT_THAT(unboost(64s).annotations, IsEmpty());
  EXPECT_EQ(unboosted(65s), "50m/; 400m/; 30m/");
  EXPECT_THAT(unboost(65s).annotations, ElementsAre(Name{"vpaCpuStartupBoost/c0"}));
  EXPECT_EQ(unboosted(185s), "50m/; 50m/; 30m/");
}

TEST_F(Boost, DoesNotEndUntilThePodIsReady) {
  add("100m/");
  spec.boost = times(2);
  start();
  EXPECT_EQ(unboosted(-1s), "100m/");
  pod.ready_since.reset();
  EXPECT_EQ(next_boost_expiry(pod, spec), std::nullopt);
  EXPECT_THAT(unboost(1h).annotations, IsEmpty());
}

TEST_F(Boost, EndsAtTheSavedCpuIfOnlyMemoryIsRecommendedAndAtAllSavedValuesInModeOff) {
  add("100m/10Mi 150m/", "/20Mi");
  spec.boost = times(3);
  start();
  EXPECT_EQ(unboosted(), "100m/20Mi 150m/");
  recommendation[0].target = amounts("70m/30Mi");
  EXPECT_EQ(unboosted(), "70m/30Mi 105m/");
  spec.stated_mode = kube::UpdateMode::off;
  EXPECT_EQ(unboosted(), "100m/10Mi 150m/");
}

TEST_F(Boost, EndsAtTheSavedCpuIfTheRecommendationWouldChangeTheQosClass) {
  add("100m/1Gi 1/1Gi", "100m/1Gi");
  policy().requests_only = true;
  spec.boost = times(3);
  start();
  recommendation[0].target = amounts("2/1Gi");
  EXPECT_EQ(unboosted(), "100m/1Gi 1/1Gi");
}

TEST_F(Boost, EndsAtZeroWhereThereWasNoRequestAndNeedsNoSecondResize) {
  add("/10Mi");
  spec.boost = plus("1");
  start();
  EXPECT_EQ(unboosted(), "0/10Mi");
  pod = with_changes(pod, unboost().changes);
  EXPECT_THAT(unboost().changes, IsEmpty());
  EXPECT_EQ(unboost().annotations.size(), 1);
}

TEST_F(Boost, EndsEvenIfItsAnnotationIsUnreadable) {
  add("200m/", "100m/");
  add("200m/");
  pod.annotations = {{"vpaCpuStartupBoost/c0", "{"},
                     {"vpaCpuStartupBoost/c1", "[]"},
                     {"vpaCpuStartupBoost/gone", "{}"}};
  pod.ready_since = ready;
  for (const auto mode : {kube::UpdateMode::recreate, kube::UpdateMode::off}) {
    spec.stated_mode = mode;
    EXPECT_EQ(unboosted(), "100m/; 200m/");
    EXPECT_EQ(unboost().annotations.size(), 3);
    EXPECT_THAT(unboost().still_boosted, ElementsAre(Name{"c1"}));
  }
}

}  // namespace
}  // namespace plumb::sizing
