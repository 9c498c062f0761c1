#include <gmock/gmock.h>

#include "sizing/pod/boost.hpp"
#include "tests/unit/sizing/hpa/hpa_fit_case.hpp"

namespace plumb::objects {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

TEST_F(HpaFit, ABusyWorkloadKeepsItsTemplate) {
  run("1/", {cpu_utilization(50)}, 6);
  read({{3000}});
  EXPECT_EQ(next(), "1/");
  EXPECT_FALSE(update());
  EXPECT_EQ(said(),
            "CpuUtilization: the HorizontalPodAutoscaler hpa-0 scales on 50% CPU utilization, so "
            "CPU is sized from the demand of all pods (c0: cpu 1)");
  EXPECT_EQ(said("HpaConflict"), "");
  EXPECT_EQ(spelled(vpa.recommendation().at(0).target), "587m/");
}

TEST_F(HpaFit, AnIdleWorkloadGetsWhatItsFewestReplicasNeedAndKeepsItsLimit) {
  run("1/ 2/", {cpu_utilization(50)});
  read({{200}});
  EXPECT_EQ(next(), "200m/ 2/");
  EXPECT_EQ(updated(), "200m/ 2/");
}

TEST_F(HpaFit, ARequestFromAnotherWebhookStillCountsAfterAResize) {
  run("/1Gi", {cpu_utilization(50)});
  resize_pods_to("1/500Mi");
  read({{200}});
  EXPECT_THAT(said(), StartsWith("CpuUtilization"));
  EXPECT_EQ(updated(), "200m/500Mi");
}

TEST_F(HpaFit, PodsOfAnOlderRevisionAreJudgedByTheirOwnTemplate) {
  vpa.spec.policies[0].controlled = {true, true};
  run("1/1Gi 1500m/", {cpu_utilization(50), {Resource::memory, {}, 70}});
  roll_out_to_no_pod("1/2Gi 3/");
  read({{1000}});
  EXPECT_EQ(updated(), "1/1Gi 1500m/");
}

TEST_F(HpaFit, ALimitRangesDefaultsStandForTheTemplate) {
  limits.default_request = amounts("500m/");
  limits.default_limit = amounts("1/");
  run("/", {cpu_utilization(50)});
  resize_pods_to("200m/ 1/");
  read({{8000}});
  EXPECT_EQ(updated(), "1/ 2/");
}

TEST_F(HpaFit, AWorkloadAtItsMostReplicasGrowsWithoutWaiting) {
  flags.decreases = {};
  run("500m/ 1/", {cpu_utilization(50)}, 20);
  read({{10'000}});
  EXPECT_EQ(updated(), "1250m/ 2500m/");
}

TEST_F(HpaFit, KeepsWithinTheMinimumThePolicyAndTheLargestNode) {
  run("1/", {cpu_utilization(50)});
  read({{2}});
  EXPECT_EQ(next(), "25m/");
  vpa.spec.policies[0].min_allowed = amounts("300m/");
  read({{2}});
  EXPECT_EQ(next(), "300m/");
  vpa.spec.policies[0].max_allowed = amounts("9/");
  read({{400'000}});
  EXPECT_EQ(next(), "9/");
  rules.caps_to_nodes = true;
  rules.largest_node = amounts("4/");
  read({{400'000}});
  EXPECT_EQ(next(), "4/");
  EXPECT_THAT(said("CappedByNodeSize"), StartsWith("LargestNode"));
}

TEST_F(HpaFit, AResourceMetricCountsASidecarThatIsNotSized) {
  add_container("1/");
  add_container("200m/").role = kube::ContainerRole::sidecar;
  add_hpa({cpu_utilization(50)});
  scale_to(2);
  read({{200}, {300}});
  EXPECT_EQ(next(), "300m/; 200m/");
  EXPECT_EQ(vpa.recommendation().size(), 1);
}

TEST_F(HpaFit, ContainersShareThePodsRequestByTheirDemand) {
  add_container("1/");
  run("100m/", {cpu_utilization(50)});
  read({{100}, {160}});
  EXPECT_EQ(next(), "160m/; 100m/");
}

TEST_F(HpaFit, AContainerMetricLeavesTheOtherContainersToTheUsualRules) {
  add_container("1/");
  run("1/", {cpu_utilization(50, "c1")});
  read({{1000}, {200}});
  EXPECT_EQ(next(), "587m/; 200m/");
}

TEST_F(HpaFit, SaysThatAMetricsContainerDoesNotExist) {
  run("1/", {cpu_utilization(50, "typo")});
  read({{1000}});
  EXPECT_THAT(said(), HasSubstr("in container typo, but the pods have no such container"));
}

TEST_F(HpaFit, TheMostCautiousOfSeveralHpasWinsAndAllAreNamed) {
  run("1/", {cpu_utilization(80), cpu_utilization(50)});
  add_hpa({cpu_utilization(50)}, 1);
  add_hpa({});
  read({{200}});
  EXPECT_EQ(next(), "400m/");
  for (const auto* const name : {"hpa-0", "hpa-1", "hpa-2 scales on other metrics"})
    EXPECT_THAT(said(), HasSubstr(name));
}

TEST_F(HpaFit, FollowsAChangedAndADeletedHpa) {
  run("1/", {cpu_utilization(50)});
  read({{1000}});
  hpas.clear();
  add_hpa({cpu_utilization(80)});
  take({});
  EXPECT_EQ(next(), "625m/");
  hpas.clear();
  take({});
  EXPECT_EQ(next(), "587m/");
  EXPECT_EQ(said(), "");
}

TEST_F(HpaFit, LeavesCpuAloneIfAContainerHasNoRequest) {
  add_container("1/");
  run("/1Gi", {cpu_utilization(50)});
  read({{200}, {200}});
  EXPECT_EQ(next(), "1/; /1Gi");
  EXPECT_THAT(said(), AllOf(StartsWith("NoCpuRequest"), HasSubstr("container c1 has no CPU")));
}

TEST_F(HpaFit, LeavesCpuAloneIfTheHpaHasOtherPodsOrNobodyKnowsTheDemand) {
  run("1/", {cpu_utilization(50)});
  hpas[0].scales_same_pods = false;
  read({{200}});
  EXPECT_THAT(said(), StartsWith("DifferentPods"));
  EXPECT_EQ(next(), "1/");
  vpa.status.conditions.clear();
  EXPECT_EQ(next(), "1/");
}

TEST_F(HpaFit, APodLevelRequestMakesTheContainersRequestsFree) {
  pod_template.pod_level = shared(requirements("4/"));
  run("1/", {cpu_utilization(50)});
  read({{1000}});
  EXPECT_EQ(next(), "587m/");
  EXPECT_THAT(said(), StartsWith("OtherMetrics"));
}

TEST_F(HpaFit, TheAnnotationChoosesTheMode) {
  run("1/", {cpu_utilization(50)});
  flags.default_hpa_mode = sizing::HpaMode::yield;
  const auto with = [&](std::string_view mode) {
    vpa.annotations = kube::StringMap{{{Name{"plumb.vpa/hpa"}, Name{mode}}}};
    read({{1000}});
    return fmt::format("{} {}", next(), said("HpaConflict").substr(0, 9));
  };
  EXPECT_EQ(with("Ignore"), "587m/ SameResou");
  EXPECT_EQ(with("Fit"), "1/ ");
  EXPECT_EQ(with("fitt"), "1/ LeftToHpa");
  EXPECT_THAT(said("InvalidAnnotation"), HasSubstr("Fit, Yield, Ignore, so Yield is used"));
}

TEST_F(HpaFit, ABoostEndsWhenThePodIsReady) {
  flags.gates.cpu_startup_boost = true;
  vpa.spec.boost = kube::StartupBoost{kube::CpuBoost{.factor = 3, .duration = 600s}};
  run("1/", {cpu_utilization(50)});
  auto pod = *pods.front();
  pod.annotations = kube::StringMap{{{Name{"vpaCpuStartupBoost/c0"}, Name{"{}"}}}};
  const auto expiry = [&] {
    return sizing::next_boost_expiry(pod, with_boosts_limited_by_hpas(view(), pod));
  };
  EXPECT_EQ(expiry(), now);
  flags.default_hpa_mode = sizing::HpaMode::ignore;
  EXPECT_EQ(expiry(), now + 600s);
}

}  // namespace
}  // namespace plumb::objects
