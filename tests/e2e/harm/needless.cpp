// Disruptions that would do no good.

#include "tests/e2e/harm/cases.hpp"
#include "tests/e2e/harness/tenant.hpp"

namespace plumb::e2e {
namespace {

void quota_status_that_shows_too_little_is_not_believed(Scenario& it) {
  const Workload web{.replicas = 4, .usage = steady_usage};
  const auto before = it.deploy(web);
  bound_by_quota(it, "requests.cpu", "700m");
  const auto path = it.path(kinds::quota, "team", "status");
  wait_until("the quota has counted the pods",
             [&] { return field(it.admin().get(path), "/status/used/requests.cpu") == "400m"; });
  it.admin().patch(path, members(R"("status": {"used": {"requests.cpu": "0"}})"));
  it.autoscale(web, {});
  await_hold(it, {"ResourceQuota"});
  it.expect_untouched(web, before);
}

void pods_on_a_cordoned_node_are_not_capped(Scenario& it) {
  const auto large = add_pool_node(it, "16Gi");
  const Workload web{.replicas = 2, .usage = "cpu=500m,memory=6Gi", .spec = in_own_pool(it)};
  it.deploy(web);
  it.admin().patch(large, members(R"("spec": {"unschedulable": true})"));
  add_pool_node(it, "4Gi");
  it.await_control_loop();
  it.autoscale(web, {"Off"});
  const auto vpa = it.await_recommendation();
  expect(recommended(vpa, "target").memory > size_from("/6Gi").memory, "the target is capped");
}

void stuck_rollout_uses_the_budget(Scenario& it) {
  const Workload web{.replicas = 10};
  it.deploy(web);
  it.admin().patch(it.path(kinds::deployment), members(R"("spec": {
      "strategy": {"rollingUpdate": {"maxUnavailable": 5, "maxSurge": 0}},
      "template": {"metadata": {"annotations": {"sandbox.plumb.vpa/ready-after": "1h"}}}})"));
  wait_until("the rollout is stuck", [&] {
    const auto status = it.admin().get(it.path(kinds::deployment))["status"];
    return field(status, "/readyReplicas") == 5 && field(status, "/updatedReplicas") == 5;
  });
  it.autoscale(web, {.recommender = "nobody"}, {{"200m"}});
  await_hold(it, {"ToleranceUsed", "5 of the 10 pods of Deployment/web"});
  expect_equal("the fewest Ready pods", it.fewest_ready(10), 5);
}

void resizes_that_are_undone_back_off(Scenario& it) {
  const Workload web{.replicas = 2};
  it.deploy(web);
  it.autoscale(web, {.mode = "InPlaceOrRecreate", .recommender = "nobody"}, {{"200m"}});
  for (const auto& pod : it.await_requests(web, "200m/100Mi")) {
    it.admin().send({.method = kube::Method::patch,
                     .path = kinds::pod.path(pod->meta.key, "resize"),
                     .body = R"([{"op": "replace", "value": "100m",
                                  "path": "/spec/containers/0/resources/requests/cpu"}])",
                     .content_type = kube::media::json_patch});
  }
  await_hold(it, {"SizeUndone"});
  it.await_condition("ResizeBackoff", {"failure 1"});
  it.await_requests(web, "100m/100Mi");
  expect_equal("resizes", it.attempts("pods/resize").size(), 2);
}

void requests_stop_short_of_both_limits(Scenario& it) {
  const Workload web{.replicas = 2, .containers = {{"100m/100Mi", "200m/200Mi"}}};
  const auto before = it.deploy(web);
  it.autoscale(web,
               {.mode = "InPlaceOrRecreate",
                .policy = R"("controlledValues": "RequestsOnly")",
                .recommender = "nobody"},
               {{"1/1Gi"}});
  it.await_requests(web, "199m/200Mi");
  it.expect_kept(web, before);
}

void best_effort_pod_is_evicted_with_the_reason(Scenario& it) {
  const Workload web{.replicas = 2, .containers = {{""}}};
  it.deploy(web);
  it.autoscale(web, {.mode = "InPlaceOrRecreate", .recommender = "nobody"}, {{"200m"}});
  await_vpa_event(it, "EvictedPod", "from BestEffort to Burstable");
  expect_equal("resizes", it.attempts("pods/resize").size(), 0);
}

void job_that_an_exit_code_would_fail_is_spared(Scenario& it) {
  const Workload web{.kind = &kinds::job, .replicas = 4, .annotations = safe_to_evict};
  auto job = workload_object(web);
  job["spec"]["template"]["spec"]["restartPolicy"] = "Never";
  job["spec"]["podFailurePolicy"] = members(R"("rules": [
      {"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [40, 41, 42]}},
      {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}])");
  it.create(kinds::job, job);
  const auto before = it.await_pods(web, "exists", [](const Pod&) { return true; });
  it.autoscale(web, {.recommender = "nobody"}, {{"200m"}});
  await_hold(it, {"JobWouldFail"});
  it.expect_untouched(web, before);
}

}  // namespace

void add_needless_disruption_cases(Suite& suite) {
  suite.add("AQuotaStatusThatShowsTooLittleIsNotBelieved",
            quota_status_that_shows_too_little_is_not_believed);
  suite.add("PodsOnACordonedNodeAreNotCapped", pods_on_a_cordoned_node_are_not_capped);
  suite.add("AStuckRolloutUsesTheBudget", stuck_rollout_uses_the_budget);
  suite.add("ResizesThatAreUndoneBackOff", resizes_that_are_undone_back_off, with_resizes);
  suite.add("RequestsStopShortOfBothLimits", requests_stop_short_of_both_limits, with_resizes);
  suite.add("ABestEffortPodIsEvictedWithTheReason", best_effort_pod_is_evicted_with_the_reason,
            with_resizes);
  suite.add("AJobThatAnExitCodeWouldFailIsSpared", job_that_an_exit_code_would_fail_is_spared);
}

}  // namespace plumb::e2e
