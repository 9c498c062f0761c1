#include <numeric>
#include <random>

#include <gmock/gmock.h>

#include "sizing/base/amounts.hpp"
#include "sizing/hpa/cpu_fit.hpp"
#include "sizing/pod/boost.hpp"
#include "tests/unit/sizing/hpa/scaled_workload.hpp"

namespace plumb::objects {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class HpaFit : public testing::Test, public ScaledWorkload {
 protected:
  /// Only CPU is sized, unless a test is about memory.
  void SetUp() override {
    vpa.spec.policies = {{.container = Name{"*"}, .controlled = {true, false}}};
  }

  void control_memory_only() { vpa.spec.policies[0].controlled = {false, true}; }

  void run(std::string_view resources, std::vector<kube::HpaMetric> metrics,
           std::size_t replicas = 2) {
    add_container(resources);
    add_hpa(std::move(metrics));
    scale_to(replicas);
  }

  std::string next() const { return spelled(new_pod()); }

  std::string updated() {
    update();
    return spelled(*pods.front());
  }

  void kill_first_pod() {
    const auto& container = pods.front()->containers[0];
    const sizing::Oom oom{sizing::id_of(*pods.front()), container.name, now,
                          kube::memory_size(container.spec)};
    take({}, {&oom, 1});
  }

  /// As after a resize in place of pods that the webhook has not seen.
  void resize_pods_to(std::string_view resources) {
    for (std::size_t index = 0; index < pods.size(); ++index) {
      edit_pod(index, [&](kube::Pod& pod) {
        auto& container = pod.containers.edit().back();
        container.spec = requirements(resources);
        container.original = {};
        pod.resized_at = now;
      });
    }
  }

  /// The pods become those of a StatefulSet, which keeps them at their revision.
  void roll_out_to_no_pod(std::string_view resources) {
    direct_owner = {.kind = &kube::kinds::stateful_set};
    direct_owner->pod_policy.revision = Name{"new"};
    pod_template.containers.edit()[0].spec = requirements(resources);
    for (std::size_t index = 0; index < pods.size(); ++index) {
      edit_pod(index, [](kube::Pod& pod) {
        pod.controller.emplace();
        pod.labels = kube::StringMap{{{Name{"controller-revision-hash"}, Name{"old"}}}};
        pod.containers.edit()[0].original = {};
      });
    }
  }

  static kube::HpaMetric average(Resource resource, Amount value) {
    return {resource, {}, 0, value};
  }
};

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

TEST_F(HpaFit, AfterADayOfSteadyDemandTheHpaCanScaleInAgain) {
  interval = rules.sample_stands_for = 5min;
  run("1/", {cpu_utilization(50)});
  read({{100}}, 300);
  fail_over();
  EXPECT_EQ(updated(), "150m/");
  // Each pod uses its 50m without any traffic.
  scale_to(10);
  for (int round = 0; round < 10; ++round) run_hpa({50 * std::ssize(pods)});
  EXPECT_EQ(pods.size(), 2);
}

TEST_F(HpaFit, ARequestFromAnotherWebhookStillCountsAfterAResize) {
  run("/1Gi", {cpu_utilization(50)});
  resize_pods_to("1/500Mi");
  read({{200}});
  EXPECT_THAT(said(), StartsWith("CpuUtilization"));
  EXPECT_EQ(updated(), "200m/500Mi");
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

TEST_F(HpaFit, PodsOfAnOlderRevisionAreJudgedByTheirOwnTemplate) {
  vpa.spec.policies[0].controlled = {true, true};
  run("1/1Gi 1500m/", {cpu_utilization(50), {Resource::memory, {}, 70}});
  roll_out_to_no_pod("1/2Gi 3/");
  read({{1000}});
  EXPECT_EQ(updated(), "1/1Gi 1500m/");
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

TEST_F(HpaFit, ANewWorkloadsWarmUpCountsOnlyUntilAPodIsWarm) {
  interval = 30s;
  run("500m/", {cpu_utilization(50)}, 4);
  read({{10'000}}, 3);
  EXPECT_EQ(next(), "1250m/");
  save();
  read({{1000}}, 3);
  EXPECT_EQ(next(), "500m/");
}

TEST_F(HpaFit, SavingAndLoadingAddsNoWatchedTime) {
  flags.decreases.min_history = 10min;
  interval = 1s + 337ms;
  run("1/", {cpu_utilization(50)});
  for (int round = 0; round < 10; ++round) {
    read({{200}}, 30);
    round % 2 == 0 ? save() : fail_over();
  }
  EXPECT_THAT(said(), HasSubstr("is not lowered before"));
  EXPECT_LE(checkpoints.at(0)->history.demand.at(0).evidence.watched, now - new_year);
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

TEST_F(HpaFit, DemandNeedsItsOwnHistoryAndKeepsItOverAFailover) {
  flags.decreases.min_history = 1h;
  add_container("1/");
  scale_to(2);
  read({{200}}, 70);
  add_hpa({cpu_utilization(50)});
  take({});
  EXPECT_EQ(next(), "1/");
  read({{200}}, 40);
  EXPECT_THAT(said(), HasSubstr("is not lowered before that has been watched for 1h"));
  EXPECT_EQ(next(), "1/");
  EXPECT_FALSE(update());
  fail_over();
  read({{200}}, 25);
  EXPECT_EQ(next(), "200m/");
}

TEST_F(HpaFit, ANewLeaderKnowsThePeakWhichIsSavedPromptly) {
  run("500m/", {cpu_utilization(50)}, 20);
  read({{1000}});
  recommender->take_writes(now);
  read({{10'000}});
  EXPECT_EQ(recommender->urgency(), sizing::SaveUrgency::prompt);
  fail_over();
  read({{1000}});
  EXPECT_EQ(next(), "1250m/");
  now += 10 * 24h;
  read({{1000}});
  EXPECT_EQ(next(), "500m/");
}

TEST_F(HpaFit, KeepsItsSizeWithoutPodsAndWithoutACheckpoint) {
  run("1/", {cpu_utilization(50)});
  read({{200}});
  recommender.emplace(rules);
  take({});
  EXPECT_EQ(next(), "200m/");
  scale_to(0);
  take({});
  EXPECT_EQ(next(), "200m/");
}

TEST_F(HpaFit, LearnsNothingWhileUnderHalfOfThePodsAreReady) {
  run("500m/", {cpu_utilization(50)}, 5);
  read({{1000}});
  for (const std::size_t index : {0U, 1U, 2U})
    edit_pod(index, [](kube::Pod& pod) { pod.ready_since.reset(); });
  read({{10'000}}, 5);
  EXPECT_EQ(next(), "500m/");
  edit_pod(0, [](kube::Pod& pod) { pod.ready_since = new_year; });
  read({{9000}});
  EXPECT_EQ(next(), "1125m/");
}

TEST_F(HpaFit, NeitherOneHighReadNorPodsThatWarmUpMakeAPeak) {
  run("500m/", {cpu_utilization(50)}, 4);
  read({{1000}}, 30);
  read({{10'000}}, 1);
  read({{1000}}, 1);
  interval = 30s;
  scale_to(5);
  for (int count = 0; count < 3; ++count) {
    now += interval;
    auto samples = samples_of({{1000}});
    samples.back().used.cpu = Amount{9000};
    take(samples);
  }
  scale_to(0);
  scale_to(4);
  read({{10'000}}, 3);
  EXPECT_EQ(next(), "500m/");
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

TEST_F(HpaFit, AnAverageValueOfMemoryKeepsOnlyALimitThatIsFree) {
  control_memory_only();
  memory_used = mebibytes(10);
  run("/2Gi /4Gi", {average(Resource::memory, mebibytes(1024))});
  read({{2}});
  EXPECT_EQ(next(), "/250Mi /1536Mi");
  pod_template.containers.edit()[0].spec = requirements("/4Gi /4Gi");
  EXPECT_EQ(next(), "/250Mi /250Mi");
}

TEST_F(HpaFit, MemoryUtilizationLeavesMemoryAloneUntilAnOomKill) {
  control_memory_only();
  run("/1000Mi /1000Mi", {{Resource::memory, {}, 70}});
  read({{2}});
  now += 13h;
  EXPECT_EQ(updated(), "/1000Mi /1000Mi");
  memory_used = mebibytes(990);
  read({{2}});
  EXPECT_EQ(next(), "/1000Mi /1000Mi");
  EXPECT_THAT(said(), StartsWith("MemoryUtilization"));

  kill_first_pod();
  EXPECT_EQ(updated(), "/1200Mi /1200Mi");
  memory_used = mebibytes(1100);
  now += 7 * 24h;
  read({{2}});
  fail_over();
  now += 2 * 24h;
  read({{2}});
  EXPECT_EQ(next(), "/1200Mi /1200Mi");
  now += 8 * 24h;
  take({});
  EXPECT_EQ(next(), "/1000Mi /1000Mi");
}

TEST_F(HpaFit, MemoryThatWasLoweredBeforeTheHpaCameReturnsToTheTemplate) {
  control_memory_only();
  memory_used = mebibytes(10);
  add_container("/1Gi");
  scale_to(2);
  read({{2}});
  now += 13h;
  EXPECT_EQ(updated(), "/250Mi");
  add_hpa({{Resource::memory, {}, 70}});
  EXPECT_EQ(updated(), "/1Gi");
}

TEST_F(HpaFit, MemoryThatWasRaisedBeforeTheHpaCameStaysWhileItIsNeeded) {
  control_memory_only();
  add_container("/200Mi /200Mi");
  scale_to(2);
  read({{2}});
  const auto raised = updated();
  save();
  add_hpa({{Resource::memory, {}, 70}});
  take({});
  EXPECT_EQ(next(), raised);
  pod_template.containers.edit()[0].spec = requirements("/200Mi /1Gi");
  take({});
  EXPECT_EQ(next(), "/200Mi /1Gi");
}

TEST_F(HpaFit, MemoryThatAPersonLowersInTheTemplateIsNotRaisedAgain) {
  control_memory_only();
  memory_used = mebibytes(900);
  run("/2Gi", {{Resource::memory, {}, 70}});
  read({{2}});
  save();
  pod_template.containers.edit()[0].spec = requirements("/1Gi");
  take({});
  EXPECT_EQ(next(), "/1Gi");
  roll_out_to_no_pod("/512Mi");
  take({});
  EXPECT_EQ(next(), "/512Mi");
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

std::int64_t drawn_below(std::int64_t bound, std::mt19937_64& random) {
  return static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(bound));
}

TEST(DividedRequests, AddUpAndMoveOnlyInOneDirection) {
  std::mt19937_64 random{1};
  for (int round = 0; round < 2000; ++round) {
    std::vector<sizing::CpuShare> shares(1 + random() % 4);
    std::int64_t in_template = 0;
    for (auto& share : shares) {
      share = {{10 + drawn_below(4000, random)}, {10}, {100'000}, {drawn_below(9000, random)}};
      in_template += share.in_template.value;
    }
    const auto request = 40 + drawn_below(20'000, random);
    const auto divided = divide_request({request}, shares);
    std::int64_t sum = 0;
    for (std::size_t index = 0; index < shares.size(); ++index) {
      sum += divided[index].value;
      ASSERT_GE((divided[index].value - shares[index].in_template.value) * (request - in_template),
                0);
    }
    ASSERT_GE(sum, request);
    ASSERT_LT(sum, request + std::ssize(shares));
  }
}

TEST(DividedRequests, KeepTheirLeastPartsAndNoMore) {
  std::mt19937_64 random{1};
  for (int round = 0; round < 2000; ++round) {
    std::vector<sizing::CpuShare> shares(1 + random() % 4);
    std::int64_t in_template = 0;
    for (auto& share : shares) {
      share = {{100 + drawn_below(4000, random)}, {10}, {100'000}, {drawn_below(9000, random)}};
      in_template += share.in_template.value;
    }
    const Amount request{1 + drawn_below(in_template, random)};
    const auto free = divide_request(request, shares);
    for (auto& share : shares) {
      const auto part =
          static_cast<double>(share.in_template.value) / static_cast<double>(in_template);
      share.least_part = random() % 3 == 0 ? 0 : part;
    }
    const auto divided = divide_request(request, shares);
    const auto sum = std::accumulate(divided.begin(), divided.end(), Amount{}, sizing::plus);
    for (std::size_t index = 0; index < shares.size(); ++index) {
      const auto part =
          std::min(sizing::times(sum, shares[index].least_part), shares[index].in_template);
      ASSERT_LE(std::abs(divided[index].value - std::max(part, free[index]).value), 4);
    }
  }
}

}  // namespace
}  // namespace plumb::objects
