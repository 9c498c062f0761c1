#include <algorithm>

#include "tests/e2e/harm/cases.hpp"
#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

constexpr auto ignored_namespace = "ignored";

struct EvictionRow {
  std::string name;
  Workload workload;
  std::string limit_range;
  Autoscaler autoscaler;
  std::vector<Advice> advice;
  bool starts_with_kills = false;
};

Pods set_up_row(Scenario& it, const EvictionRow& row) {
  it.limit(row.limit_range);
  auto pods = it.deploy(row.workload);
  if (row.starts_with_kills) {
    for (const auto& pod : pods) it.kill_after(*pod, 2s);
    pods = it.await_pods(row.workload, "has been OOM-killed",
                         [](const Pod& pod) { return pod.containers[0].oom_kill.has_value(); });
    it.forget_history();
  }
  it.autoscale(row.workload, row.autoscaler, row.advice);
  return pods;
}

void replaces_one_pod_at_a_time(Scenario& it, const EvictionRow& row) {
  set_up_row(it, row);
  it.await_requests(row.workload, row.advice.front().target);
  wait_until("the audit log shows three evictions", [&] { return it.evictions().size() == 3; });
  expect_equal("the fewest Ready pods", it.fewest_ready(3), 2);
}

void leaves_pods_alone(Scenario& it, const EvictionRow& row) {
  const auto before = set_up_row(it, row);
  it.await_control_update();
  it.expect_untouched(row.workload, before);
}

EvictionRow out_of_memory_row(std::string name, int threshold_seconds) {
  return {
      .name = std::move(name),
      .workload = {.containers = {{"100m/1Gi", "/1Gi"}}},
      .autoscaler = {.update_policy =
                         fmt::format(R"("evictAfterOOMSeconds": {})", threshold_seconds)},
      .advice = {{.target = "100m/2Gi", .lower_bound = "100m/500Mi", .upper_bound = "100m/3Gi"}},
      .starts_with_kills = true};
}

std::vector<EvictionRow> evicting_rows() {
  return {{.name = "PodsThatAreTooSmallAreReplaced",
           .workload = {.ready_after = "1s"},
           .advice = {{"200m/200Mi"}}},
          {.name = "PodsThatAreTooLargeAreReplaced",
           .workload = {.containers = {{"500m/500Mi"}}},
           .advice = {{"200m/200Mi"}}},
          out_of_memory_row("AQuickOomEvictsPodsWithinBounds", 600)};
}

std::vector<EvictionRow> sparing_rows() {
  const Sizes limited{"100m/100Mi", "300m"};
  return {{.name = "AnUnmetEvictionRequirementSparesPods",
           .workload = {.containers = {{"500m/500Mi"}}},
           .autoscaler = {.update_policy = R"("evictionRequirements": [{"resources": ["cpu"],
                                              "changeRequirement": "TargetHigherThanRequests"}])"},
           .advice = {{"200m/200Mi"}}},
          out_of_memory_row("AnOomAfterTheThresholdSparesPods", 1),
          {.name = "PodsAtAContainerMaximumAreSpared",
           .workload = {.containers = {limited}},
           .limit_range = R"("type": "Container", "max": {"cpu": "300m"})",
           .advice = {{"200m"}}},
          {.name = "PodsAtAContainerMinimumAreSpared",
           .workload = {.containers = {limited}},
           .limit_range = R"("type": "Container", "min": {"cpu": "100m"})",
           .advice = {{"50m"}}},
          {.name = "PodsAtAPodMaximumAreSpared",
           .workload = {.containers = {limited, limited}},
           .limit_range = R"("type": "Pod", "max": {"cpu": "600m"})",
           .advice = {{"200m"}, {"200m", "second"}}},
          {.name = "PodsAtAPodMinimumAreSpared",
           .workload = {.containers = {limited, limited}},
           .limit_range = R"("type": "Pod", "min": {"cpu": "200m"})",
           .advice = {{"50m"}, {"50m", "second"}}}};
}

void only_new_pods_may_change(const Scenario& it, const std::string& mode, int changed) {
  const Workload web;
  const auto doomed = it.deploy(web).front();
  it.autoscale(web, {.mode = mode}, {{"200m"}});
  it.await_control_update();
  it.admin().remove(kinds::pod.path(doomed->meta.key));
  const auto pods = it.await_pods(web, "is not the deleted one",
                                  [&](const Pod& pod) { return pod.meta.uid != doomed->meta.uid; });

  const auto is_changed = [](const PodPtr& pod) {
    return requests_of(*pod) == size_from("200m/100Mi");
  };
  expect_equal("pods at 200m", std::ranges::count_if(pods, is_changed), changed);
  it.expect_untouched(web, pods);
}

void eviction_is_told_in_events_and_metrics(Scenario& it) {
  const Workload web{.replicas = 2};
  it.deploy(web);
  it.autoscale(web, {}, {{"200m/200Mi"}});
  for (const auto* reason : {"EvictedByVPA", "EvictedPod"}) {
    const auto events = kinds::event.path(it.ns()) + "?fieldSelector=reason%3D" + reason;
    wait_until(fmt::format("there is an event {}", reason),
               [&] { return !it.admin().get(events)["items"].empty(); });
  }
  const auto label = fmt::format(R"(vpa_namespace="{}")", it.ns());
  wait_until("the metric counts two evictions", [&] {
    return it.stage().replicas.back().metric("vpa_updater_evicted_pods_total", label) == 2;
  });
}

void unschedulable_size_costs_one_pod(Scenario& it) {
  const Workload web;
  it.deploy(web);
  it.autoscale(web, {}, {{"9999"}});
  const auto pending = [&] { return std::ranges::count_if(it.pods(web), &Pod::unschedulable); };
  wait_until("a replacement cannot be scheduled", [&] { return pending() > 0; });
  it.await_control_update();
  expect_equal("pending pods", pending(), 1);
  expect_equal("evictions", it.evictions().size(), 1);

  it.advise(web, {{"200m"}});
  it.await_requests(web, "200m/100Mi");
}

void disruption_budget_is_obeyed(Scenario& it) {
  const Workload web{.replicas = 10, .containers = {{"10m"}}};
  it.deploy(web);
  it.create(kinds::disruption_budget, members(R"("metadata": {"name": "web"},
      "spec": {"maxUnavailable": 0, "selector": {"matchLabels": {"app": "web"}}})"));
  wait_until("the budget has counted the pods", [&] {
    return field(it.admin().get(it.path(kinds::disruption_budget)), "/status/currentHealthy") == 10;
  });
  it.autoscale(web, {}, {{"25m"}});
  wait_until("an eviction is tried", [&] { return !it.attempts("pods/eviction").empty(); });
  it.await_control_update();
  expect_equal("the fewest Ready pods", it.fewest_ready(10), 10);

  it.admin().patch(it.path(kinds::disruption_budget), members(R"("spec": {"maxUnavailable": 7})"));
  it.await_requests(web, "25m");
}

void injected_sidecar_is_sized(Scenario& it) {
  const auto webhook = add_later_webhook(it, R"([{"op": "add", "path": "/spec/containers/-",
      "value": {"name": "sidecar", "image": "simulated", "resources": {"requests": {"cpu": "1"}}}}])");
  const Workload web;
  it.autoscale(web, {}, {{"100m"}, {"300m", "sidecar"}});
  it.await_webhook_cache();
  const auto before = it.deploy(web);
  for (const auto& pod : before) {
    expect_equal("containers", pod->containers.size(), 2);
    expect_equal("the sidecar", describe(requests_of(*pod, 1)), "300m/");
    expect(pod->annotations.find(kube::observed_containers_annotation) == "first, sidecar",
           "the webhook should have observed both containers");
  }
  it.await_control_update();
  it.expect_untouched(web, before);
}

void futile_evictions_are_not_repeated(Scenario& it) {
  const auto webhook = add_later_webhook(
      it,
      R"([{"op": "add", "path": "/spec/containers/0/resources/requests/cpu", "value": "100m"}])");
  const Workload web;
  it.deploy(web);
  it.autoscale(web, {}, {{"200m"}});
  it.await_eviction();
  it.await_control_update();
  const auto evictions = it.evictions();
  // On a very slow machine the back-off may have run out.
  expect(evictions.size() == 1 || evictions[1].received - evictions[0].received > 50s,
         "{} pods were evicted, though the first came back unchanged", evictions.size());
}

}  // namespace

/// `plumb updater` beside the webhook, with recommendations written by hand.
PLUMB_SUITE(updater_suite) {
  auto flags = every_gate;
  flags["ignored-vpa-object-namespaces"] = ignored_namespace;
  Suite suite{.name = "Updater",
              .replicas = {{Command::admission_controller, flags}, {Command::updater, flags}}};
  suite.add_rows(evicting_rows(), replaces_one_pod_at_a_time);
  suite.add_rows(sparing_rows(), leaves_pods_alone);
  suite.add("ModeOffChangesNoPod", [](Scenario& it) { only_new_pods_may_change(it, "Off", 0); });
  suite.add("ModeInitialChangesOnlyNewPods",
            [](Scenario& it) { only_new_pods_may_change(it, "Initial", 1); });
  suite.add("AnIgnoredNamespaceIsNeitherUpdatedNorPatched", [](Scenario& it) {
    only_new_pods_may_change({it.stage(), ignored_namespace}, "Recreate", 0);
  });
  suite.add("AnEvictionIsToldInEventsAndMetrics", eviction_is_told_in_events_and_metrics);
  suite.add("ASizeThatFitsNoNodeCostsOnePodUntilItFalls", unschedulable_size_costs_one_pod);
  suite.add("APodDisruptionBudgetIsObeyed", disruption_budget_is_obeyed);
  suite.add("ASidecarOfALaterWebhookIsSizedAndNoReasonToEvict", injected_sidecar_is_sized);
  suite.add("FutileEvictionsAreNotRepeated", futile_evictions_are_not_repeated);
  add_in_place_cases(suite);
  add_target_cases(suite);
  add_lone_updater_cases(suite);
  return suite;
}

}  // namespace plumb::e2e
