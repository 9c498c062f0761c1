#include <algorithm>

#include "kube/api/namespace.hpp"
#include "tests/e2e/harm/cases.hpp"
#include "tests/e2e/harness/tenant.hpp"

namespace plumb::e2e {
namespace {

void expect_one_event(const Scenario& it, std::string_view reason) {
  const auto events = vpa_events(it, reason);
  expect_equal(fmt::format("events {}", reason), events.size(), 1);
  expect_equal("how often it was told", events[0]["count"], 1);
}

void missing_target_is_told(Scenario& it) {
  it.autoscale({.name = "wbe"}, {"Off"});
  const auto missing = fmt::format("Deployment {}/wbe does not exist", it.ns());
  it.await_condition("ConfigUnsupported", {missing}, "wbe");
  await_vpa_event(it, "ConfigUnsupported", missing + "; correct spec.targetRef");
  const auto& plumb = it.stage().replicas.front();
  await_complaint(plumb, {"vpa_needs_attention", missing});
  const auto reads = [&] { return plumb.requests(&AuditEntry::is_usage_read).size(); };
  wait_until("two more intervals have passed",
             [&, before = reads()] { return reads() > before + 2; });
  expect_one_event(it, "ConfigUnsupported");
}

void mistyped_container_gets_the_nearest_name(Scenario& it) {
  const Workload web{.replicas = 1, .containers = {{}, {}}, .usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {"Off", R"("containerName": "secnod", "mode": "Off")"});
  it.await_condition("UnknownContainer", {"secnod", "did you mean", "second"});
  await_vpa_event(it, "UnknownContainer", R"(did you mean "second"?)");
  expect_equal("ConfigUnsupported", condition_of(it.await_recommendation(), "ConfigUnsupported"),
               "");

  it.admin().patch(it.path(kinds::vpa), members(R"("spec": {"resourcePolicy":
      {"containerPolicies": [{"containerName": "second", "mode": "Off"}]}})"));
  wait_until("the condition is withdrawn",
             [&] { return condition_of(it.vpa(), "UnknownContainer").empty(); });
}

void resize_is_told_on_the_vpa(Scenario& it) {
  const Workload web{.replicas = 2, .usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {"InPlaceOrRecreate"});
  await_vpa_event(it, "ResizedPod", "first: cpu 100m -> 587m, memory 100Mi -> 599.6Mi");
}

void hold_stands_through_retries(Scenario& it) {
  const Workload web{.replicas = 1, .usage = steady_usage};
  it.deploy(web);
  it.create(kinds::disruption_budget, members(R"("metadata": {"name": "guardian"},
      "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "web"}}})"));
  it.autoscale(web, {.update_policy = R"("minReplicas": 1)"});
  it.await_condition("UpdateHeld", {"the PodDisruptionBudget guardian allows no eviction"});
  const auto tries = it.attempts("pods/eviction").size();
  wait_until("the eviction has been tried three more times",
             [&] { return it.attempts("pods/eviction").size() >= tries + 3; });
  expect_one_event(it, "PodDisruptionBudget");
}

std::string await_unschedulable_pod(const Scenario& it, const Workload& workload) {
  std::string name;
  wait_until("a replacement finds no node", [&] {
    for (const auto& pod : it.pods(workload)) {
      if (pod->unschedulable) name = pod->meta.key.name.str();
    }
    return !name.empty();
  });
  return name;
}

void used_tolerance_names_the_stuck_pod(Scenario& it) {
  const Workload web{.usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {.policy = R"("minAllowed": {"memory": "9Gi"})"});
  const auto stuck =
      fmt::format("the pod {} has not been scheduled", await_unschedulable_pod(it, web));
  it.await_condition("UpdateHeld", {"ToleranceUsed", stuck});
  await_vpa_event(it, "ToleranceUsed", stuck);
}

void capped_pod_without_a_node_is_named(Scenario& it) {
  add_pool_node(it, "9Gi");
  it.deploy({.name = "occupant", .replicas = 1, .spec = in_own_pool(it)});
  const Workload web{
      .replicas = 2,
      .usage = "cpu=500m,memory=20Gi",
      .spec = fmt::format(R"("tolerations": [{{"key": "pool", "value": "{}"}}])", it.ns())};
  it.deploy(web);
  it.autoscale(web, {});
  it.await_condition("UpdateHeld",
                     {"PodUnschedulable", await_unschedulable_pod(it, web), "lower maxAllowed"});
  expect_equal("evictions", it.evictions().size(), 1);
}

void misspelt_annotation_gets_the_nearest_name(Scenario& it) {
  const std::string hint = R"(did you mean "plumb.vpa/paused"?)";
  const Workload web{.replicas = 1};
  it.deploy(web);
  it.autoscale(web, {.mode = "Off"});
  const sandbox::Process kubectl{
      {.program = sandbox::find_program("kubectl"),
       .arguments = {"annotate", "vpa", "web", "plumb.vpa/pause=true", "-n", it.ns().str(),
                     "--cache-dir", it.cluster().scratch / "kubectl-cache"},
       .environment = {{"KUBECONFIG", it.cluster().control_plane.admin_kubeconfig()}},
       .output = it.cluster().scratch / (it.ns().str() + "-annotated")}};
  expect_equal("kubectl's exit status", kubectl.wait(), 0);
  const auto warning = kubectl.output().at(0);
  expect(warning.starts_with("Warning: ") && warning.ends_with(hint), "kubectl said {}", warning);
  it.await_condition("InvalidAnnotation", {"UnknownAnnotation", "plumb.vpa/paused"});
  await_vpa_event(it, "InvalidAnnotation", hint);
  const auto explained = Tenant{it}.plumb({"explain", "web"}).text;
  expect(explained.find("[plumb.vpa/pause]") != std::string::npos, "explain said {}", explained);
}

void hold_is_told_by_event_alone(Scenario& it) {
  const Workload web{.replicas = 1};
  it.deploy(web);
  it.autoscale(web, {}, {{"200m/200Mi"}});
  await_vpa_event(it, "TooFewReplicas",
                  "1 replica, but minReplicas is 2; set spec.updatePolicy.minReplicas: 1");
  it.await_control_update();
  expect_one_event(it, "TooFewReplicas");
  expect_equal("the condition", condition_of(it.vpa(), "UpdateHeld"), "");
}

/// A later webhook plays one of Plumb's own whose cache is a recommendation behind.
void older_size_is_no_failure(Scenario& it) {
  const auto pause = [&](std::string_view value) {
    Document change;
    change["metadata"]["annotations"][kube::pause_keys.paused] = value;
    it.admin().patch(it.path(kinds::vpa), change);
  };
  const Workload web{.replicas = 2};
  it.deploy(web);
  const auto lagging = overrule_requests(it, "200m/200Mi");
  it.autoscale(web, {});
  pause("true");
  it.advise(web, {{"200m/200Mi"}});
  await_vpa_event(it, "Paused", "remove the annotation to resume");
  it.advise(web, {{"400m/400Mi"}});
  pause("false");

  it.await_requests(web, "200m/200Mi");
  expect_equal("back-offs", vpa_events(it, "EvictionBackoff").size(), 0);
  pause("true");
}

}  // namespace

/// `plumb run` on nodes of 8Gi: what a VPA says, and what quotas and time do to it.
PLUMB_SUITE(notices_suite) {
  Suite suite{.name = "Notices",
              .prepare = pretend_nodes_come_on_demand,
              .replicas = {{Command::run, {{"eviction-rate-limit", "0"}}}}};
  suite.cluster.nodes.allocatable.memory = {std::int64_t{8} << 30};
  suite.add("AMissingTargetIsToldInAConditionAnEventAndTheLog", missing_target_is_told);
  suite.add("AMistypedContainerGetsTheNearestName", mistyped_container_gets_the_nearest_name);
  suite.add("AMisspeltAnnotationGetsTheNearestName", misspelt_annotation_gets_the_nearest_name);
  suite.add("AResizeIsToldOnTheVpa", resize_is_told_on_the_vpa, with_resizes);
  suite.add("AHoldIsToldOnceHoweverOftenItIsTried", hold_stands_through_retries);
  suite.add("AUsedToleranceNamesTheStuckPod", used_tolerance_names_the_stuck_pod);
  suite.add("ACappedPodThatFindsNoNodeIsNamed", capped_pod_without_a_node_is_named);
  add_quota_cases(suite);
  add_expiry_cases(suite);
  add_needless_disruption_cases(suite);
  return suite;
}

void add_lone_updater_cases(Suite& suite) {
  suite.add("WithoutTheRightToWriteStatusAHoldIsAnEvent", hold_is_told_by_event_alone);
  suite.add("AReplacementWithAnOlderSizeIsNoFailure", older_size_is_no_failure);
}

}  // namespace plumb::e2e
