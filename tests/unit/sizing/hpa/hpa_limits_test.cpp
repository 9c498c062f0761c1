#include "tests/unit/sizing/hpa/hpa_fit_case.hpp"

namespace plumb::objects {
namespace {

TEST_F(HpaFit, ALimitThatIsTiedToTheRequestFollowsIt) {
  run("1/ 1/", {cpu_utilization(50)});
  read({{200}});
  EXPECT_EQ(next(), "200m/ 200m/");
  pod_template.containers.edit()[0].spec = requirements("1/ 2/");
  limits.container.max_ratio = amounts("2/");
  EXPECT_EQ(next(), "200m/ 400m/");
}

TEST_F(HpaFit, ATiedLimitIsNotLoweredIfTheHpaCouldHardlyScaleOut) {
  run("1/ 1/", {cpu_utilization(90)});
  read({{200}});
  EXPECT_EQ(next(), "1/ 1/");
}

TEST_F(HpaFit, ATiedLimitStaysHighEnoughToScaleOutBesideASidecar) {
  add_container("1/ 1/");
  add_container("100m/").role = kube::ContainerRole::sidecar;
  add_hpa({cpu_utilization(70)});
  scale_to(2);
  read({{80}, {20}});
  const auto request = cpu_of(new_pod()).value;
  // At its limit, it alone takes the pod to 70% / 0.8.
  EXPECT_EQ(100 * request / (request + 100), 87);
}

TEST_F(HpaFit, TiedLimitsOfSeveralContainersAreLoweredTogether) {
  add_container("1/ 1/");
  run("1/ 1/", {cpu_utilization(50)});
  read({{380}, {20}});
  EXPECT_EQ(next(), "380m/ 380m/; 379m/ 379m/");
}

TEST_F(HpaFit, ALimitRangesRatioMustReachTheTarget) {
  limits.container.max_ratio = amounts("2/");
  run("1/ 2/", {cpu_utilization(170)});
  read({{200}});
  EXPECT_EQ(next(), "1/ 2/");
}

TEST_F(HpaFit, ARaiseLeavesTheTargetWithinReachOfAFixedLimit) {
  vpa.spec.policies[0].requests_only = true;
  run("250m/ 1/", {cpu_utilization(200)}, 20);
  read({{20'000}});
  EXPECT_EQ(updated(), "400m/ 1/");
}

TEST_F(HpaFit, AFixedLimitThatEqualsTheRequestDoesNotHoldItUp) {
  vpa.spec.policies[0].requests_only = true;
  run("1/ 1/", {cpu_utilization(90)});
  read({{180}});
  EXPECT_EQ(next(), "100m/ 1/");
}

TEST_F(HpaFit, ALimitFromAnotherWebhookIsNeitherCutNorMultiplied) {
  run("/1Gi", {cpu_utilization(50)});
  resize_pods_to("100m/1Gi 2/");
  read({{30}});
  EXPECT_EQ(updated(), "30m/1Gi 2/");
  resize_pods_to("30m/1Gi 2/");
  read({{4000}});
  EXPECT_EQ(updated(), "500m/1Gi 2/");
}

TEST_F(HpaFit, ALimitReturnsToTheTemplatesRatioWhenTheHpaIsDeleted) {
  run("1/ 2/", {average(Resource::cpu, {900})});
  read({{2}});
  now += 13h;
  EXPECT_EQ(updated(), "25m/ 1350m/");
  hpas.clear();
  read({{1000}}, 30);
  EXPECT_EQ(updated(), "587m/ 1174m/");
}

TEST_F(HpaFit, AnAverageValueKeepsTheLimitInEveryMode) {
  run("1/ 2/", {average(Resource::cpu, {900})});
  for (const auto mode : {sizing::HpaMode::fit, sizing::HpaMode::yield, sizing::HpaMode::ignore}) {
    flags.default_hpa_mode = mode;
    read({{2}});
    EXPECT_EQ(next(), "25m/ 1350m/");
  }
  vpa.spec.policies[0].max_allowed = amounts("100m/");
  EXPECT_EQ(next(), "25m/ 1350m/");
}

TEST_F(HpaFit, AnAverageValueHoldsUpATiedRequestButRaisesNoLimit) {
  run("2/ 2/", {average(Resource::cpu, {900})});
  read({{2}});
  EXPECT_EQ(next(), "1350m/ 1350m/");
  pod_template.containers.edit()[0].spec = requirements("500m/ 1/");
  EXPECT_EQ(next(), "25m/ 1/");
}

TEST_F(HpaFit, ALimitThatWasCutBeforeTheHpaCameIsRestored) {
  add_container("1/ 2/");
  scale_to(2);
  read({{2}});
  now += 13h;
  EXPECT_EQ(updated(), "25m/ 50m/");
  add_hpa({average(Resource::cpu, {900})});
  EXPECT_EQ(updated(), "25m/ 1350m/");
}

}  // namespace
}  // namespace plumb::objects
