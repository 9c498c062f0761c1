#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

struct AdmissionRow {
  std::string name;
  std::vector<Sizes> given{Sizes{}};
  std::string limit_range;
  Autoscaler autoscaler;
  std::vector<Advice> advice;
  std::vector<Sizes> expected;
};

void admits_as_expected(Scenario& it, const AdmissionRow& row) {
  const Workload web{.replicas = 2, .containers = row.given};
  it.limit(row.limit_range);
  it.autoscale(web, row.autoscaler, row.advice);
  it.await_webhook_cache();

  for (const auto& pod : it.deploy(web)) {
    expect(pod->annotations.find(kube::observed_containers_annotation).has_value(),
           "the webhook did not match pod {} with its VPA", pod->meta.key);
    for (std::size_t index = 0; index < row.given.size(); ++index) {
      const auto& [requests, limits] = row.expected.at(index);
      expect(pod->containers.at(index).spec ==
                 kube::Requirements{size_from(requests), size_from(limits)},
             "container {} should request {} up to {}", container_names.at(index), requests,
             limits);
    }
  }
}

std::vector<AdmissionRow> request_rows() {
  return {
      {.name = "NewPodsRequestTheTarget", .advice = {{"250m/200Mi"}}, .expected = {{"250m/200Mi"}}},
      {.name = "NewPodsAreSizedInModeInPlaceOrRecreate",
       .autoscaler = {.mode = "InPlaceOrRecreate"},
       .advice = {{"250m/200Mi"}},
       .expected = {{"250m/200Mi"}}},
      {.name = "AdviceForAnAbsentContainerDoesNotHinderTheRest",
       .advice = {{"500m/500Mi", "absent"}, {"250m/200Mi"}},
       .expected = {{"250m/200Mi"}}},
      {.name = "AdviceOnlyForAnAbsentContainerChangesNothing",
       .advice = {{"250m/200Mi", "absent"}},
       .expected = {{"100m/100Mi"}}},
      {.name = "AContainerWithoutAdviceIsLeftAlone",
       .given = {{}, {}},
       .advice = {{"250m/200Mi"}},
       .expected = {{"250m/200Mi"}, {"100m/100Mi"}}},
      {.name = "MaxAllowedLowersTheTarget",
       .autoscaler = {.policy = R"("maxAllowed": {"cpu": "233m", "memory": "150Mi"})"},
       .advice = {{"250m/200Mi"}},
       .expected = {{"233m/150Mi"}}},
      {.name = "MinAllowedRaisesTheTarget",
       .autoscaler = {.policy = R"("minAllowed": {"cpu": "90m", "memory": "80Mi"})"},
       .advice = {{"50m/60Mi"}},
       .expected = {{"90m/80Mi"}}},
      {.name = "WithoutAdviceRequestsStay", .expected = {{"100m/100Mi"}}},
      {.name = "WithoutAdviceEmptyRequestsStayEmpty", .given = {{""}}, .expected = {{""}}},
      {.name = "LimitsEqualToRequestsStayEqual",
       .given = {{"100m/100Mi", "100m/100Mi"}},
       .advice = {{"250m/200Mi"}},
       .expected = {{"250m/200Mi", "250m/200Mi"}}},
      {.name = "LimitsKeepTheirRatios",
       .given = {{"100m/100Mi", "150m/200Mi"}},
       .advice = {{"250m/200Mi"}},
       .expected = {{"250m/200Mi", "375m/400Mi"}}},
      {.name = "RequestsOnlyLeavesTheLimits",
       .given = {{"100m/100Mi", "500m/500Mi"}},
       .autoscaler = {.policy = R"("controlledValues": "RequestsOnly")"},
       .advice = {{"250m/200Mi"}},
       .expected = {{"250m/200Mi", "500m/500Mi"}}},
  };
}

std::vector<AdmissionRow> container_range_rows() {
  const std::string maximum = R"("type": "Container", "max": {"cpu": "300m", "memory": "1Gi"})";
  return {
      {.name = "ADefaultLimitAtTheMaximumHoldsRequestsDown",
       .limit_range = maximum,
       .advice = {{"250m/200Mi"}},
       .expected = {{"100m/100Mi", "300m/1Gi"}}},
      {.name = "ADefaultLimitHoldsDespiteAdviceForAnAbsentContainer",
       .limit_range = maximum,
       .advice = {{"500m/500Mi", "absent"}, {"500m/500Mi"}},
       .expected = {{"100m/100Mi", "300m/1Gi"}}},
      {.name = "AContainerMaximumBoundsTheLimit",
       .given = {{"100m/100Mi", "150m/200Mi"}},
       .limit_range = maximum,
       .advice = {{"250m/200Mi"}},
       .expected = {{"200m/200Mi", "300m/400Mi"}}},
      {.name = "AContainerMinimumBoundsTheRequest",
       .given = {{"100m/200Mi", "150m/400Mi"}},
       .limit_range = R"("type": "Container", "min": {"cpu": "50m", "memory": "250Mi"})",
       .advice = {{"250m/100Mi"}},
       .expected = {{"250m/250Mi", "375m/500Mi"}}},
  };
}

std::vector<AdmissionRow> pod_range_rows() {
  const Sizes with_ratios{"100m/100Mi", "150m/200Mi"};
  const Sizes guaranteed_cpu{"100m", "100m"};
  const std::vector<Advice> uneven{{"4m"}, {"21m", "second"}, {"90m", "third"}};
  return {
      {.name = "APodMaximumAlsoScalesAContainerWithoutAdvice",
       .given = {{"100m/100Mi", "100m/100Mi"}, {"400m/600Mi", "400m/600Mi"}},
       .limit_range = R"("type": "Pod", "max": {"cpu": "400m", "memory": "1Gi"})",
       .advice = {{"400m/600Mi"}},
       .expected = {{"200m/512Mi", "200m/512Mi"}, {"200m/512Mi", "200m/512Mi"}}},
      {.name = "APodMaximumBoundsTheSumOfLimits",
       .given = {with_ratios, with_ratios},
       .limit_range = R"("type": "Pod", "max": {"cpu": "600m", "memory": "1Gi"})",
       .advice = {{"250m/200Mi"}, {"250m/200Mi", "second"}},
       .expected = {{"200m/200Mi", "300m/400Mi"}, {"200m/200Mi", "300m/400Mi"}}},
      {.name = "APodMinimumBoundsTheSumOfRequests",
       .given = {with_ratios, with_ratios},
       .limit_range = R"("type": "Pod", "min": {"cpu": "100m", "memory": "500Mi"})",
       .advice = {{"120m/100Mi"}, {"120m/100Mi", "second"}},
       .expected = {{"120m/250Mi", "180m/500Mi"}, {"120m/250Mi", "180m/500Mi"}}},
      {.name = "ScalingToAPodMinimumRoundsUp",
       .given = {guaranteed_cpu, guaranteed_cpu, guaranteed_cpu},
       .limit_range = R"("type": "Pod", "min": {"cpu": "150m"})",
       .advice = uneven,
       .expected = {{"6m", "6m"}, {"28m", "28m"}, {"118m", "118m"}}},
      {.name = "ScalingToAPodMaximumRoundsDown",
       .given = {guaranteed_cpu, guaranteed_cpu, guaranteed_cpu},
       .limit_range = R"("type": "Pod", "max": {"cpu": "80m"})",
       .advice = uneven,
       .expected = {{"2m", "2m"}, {"14m", "14m"}, {"62m", "62m"}}},
  };
}

std::vector<AdmissionRow> boost_rows() {
  const std::string doubled = R"("startupBoost": {"cpu": {"type": "Factor", "factor": 2}})";
  return {
      {.name = "ABoostFactorMultipliesTheTarget",
       .given = {{"30m/100Mi"}},
       .autoscaler = {.spec = doubled},
       .advice = {{"100m"}},
       .expected = {{"200m/100Mi"}}},
      {.name = "ABoostQuantityAddsToTheTarget",
       .given = {{"30m/100Mi"}},
       .autoscaler = {.spec =
                          R"("startupBoost": {"cpu": {"type": "Quantity", "quantity": "500m"}})"},
       .advice = {{"100m"}},
       .expected = {{"600m/100Mi"}}},
      {.name = "InModeOffTheOwnRequestIsBoosted",
       .autoscaler = {.mode = "Off", .spec = doubled},
       .expected = {{"200m/100Mi"}}},
      {.name = "AContainerThatIsOffIsNotBoosted",
       .autoscaler = {.policy = R"("mode": "Off")", .spec = doubled},
       .expected = {{"100m/100Mi"}}},
  };
}

void running_pod_can_still_be_updated(Scenario& it) {
  const Workload web{.replicas = 1};
  it.autoscale(web, {}, {{"250m/200Mi"}});
  it.await_webhook_cache();
  const auto pod = it.deploy(web).front();
  it.advise(web, {{"400m/400Mi"}});
  it.await_webhook_cache();

  const auto updated = it.admin().patch(kinds::pod.path(pod->meta.key),
                                        members(R"("metadata": {"annotations": {"a": "b"}})"));
  expect_equal("the annotation", field(updated, "/metadata/annotations/a"), "b");
  expect_equal("the request", field(updated, "/spec/containers/0/resources/requests/cpu"), "250m");
}

}  // namespace

/// `plumb admission-controller`, with recommendations written by hand.
PLUMB_SUITE(admission_suite) {
  Suite suite{.name = "Admission", .replicas = {{Command::admission_controller, every_gate}}};
  for (const auto& rows : {request_rows(), container_range_rows(), pod_range_rows()}) {
    suite.add_rows(rows, admits_as_expected);
  }
  suite.add_rows(boost_rows(), admits_as_expected, with_resizes);
  suite.add("ARunningPodCanBeUpdatedAfterTheAdviceChanges", running_pod_can_still_be_updated);
  add_review_cases(suite);
  return suite;
}

}  // namespace plumb::e2e
