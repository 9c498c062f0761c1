#include <algorithm>

#include "kube/api/namespace.hpp"
#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

/// The pods that there are stay, and one more is admitted with the size in its template.
void expect_held_yet_admitted(const Scenario& it, Workload web,
                              const std::vector<std::string>& hold) {
  const auto before = it.pods(web);
  await_hold(it, hold);
  it.await_control_loop();
  it.expect_untouched(web, before);

  it.admin().patch(it.path(kinds::deployment), {{"spec", {{"replicas", ++web.replicas}}}});
  it.await_requests(web, web.containers.front().requests);
}

void full_quota_holds_updates(const Scenario& it, const std::string& mode) {
  bound_by_quota(it, "requests.cpu", "500m");
  const Workload web{.usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {mode});
  expect_held_yet_admitted(it, web, {"ResourceQuota", "team", "requests.cpu"});

  bound_by_quota(it, "requests.cpu", "10");
  it.await_requests({.replicas = 4}, steady_target);
}

std::ptrdiff_t count_at_target(const Pods& pods) {
  return std::ranges::count_if(
      pods, [](const PodPtr& pod) { return requests_of(*pod) == size_from(steady_target); });
}

void quota_with_room_for_some_loses_no_pod(Scenario& it) {
  bound_by_quota(it, "requests.cpu", "1500m");
  const Workload web{.replicas = 4, .usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {});
  it.await_eviction();
  await_hold(it, {"ResourceQuota"});
  it.await_control_loop();
  const auto pods = it.await_pods(web, "exists", [](const Pod&) { return true; });

  expect_equal("pods at the new size", count_at_target(pods), it.evictions().size());
}

void burst_of_pods_is_sized_while_the_quota_lasts(Scenario& it) {
  // While the caches lag, the webhook may keep room for a pod that it has admitted already.
  bound_by_quota(it, "requests.cpu", "2300m");
  Workload web{.replicas = 1, .usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {"Initial"});
  it.await_target(steady_target);
  it.await_control_loop();
  web.replicas = 5;
  it.admin().patch(it.path(kinds::deployment), {{"spec", {{"replicas", web.replicas}}}});
  const auto pods = it.await_pods(web, "exists", [](const Pod&) { return true; });
  expect_equal("pods at the new size", count_at_target(pods), 3);
}

void limit_ratio_holds_updates(Scenario& it) {
  it.limit(R"("type": "Container", "maxLimitRequestRatio": {"cpu": "4"})");
  const Workload web{.containers = {{"200m/100Mi", "600m"}}, .usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {.policy = R"("controlledValues": "RequestsOnly",
      "controlledResources": ["cpu"], "maxAllowed": {"cpu": "50m"})"});
  expect_held_yet_admitted(it, web, {"SizeWouldBeRefused", "maxLimitRequestRatio"});
}

/// Its pods are killed again and again, and a budget that they already break covers them.
Workload deploy_crash_loop(const Scenario& it, const std::string& mode) {
  Workload web{.replicas = 2,
               .containers = {{"100m/1Gi", "/1Gi"}},
               .usage = "memory=1100Mi",
               .ready_after = "1h"};
  it.create(kinds::disruption_budget, members(R"("metadata": {"name": "guardian"},
      "spec": {"minAvailable": 2, "selector": {"matchLabels": {"app": "web"}}})"));
  it.create(kinds::deployment, workload_object(web));
  wait_until("the budget has counted the pods", [&] {
    return field(it.admin().get(it.path(kinds::disruption_budget, "guardian")),
                 "/status/expectedPods") == 2;
  });
  it.autoscale(web, {mode});
  return web;
}

void await_room_to_run(const Scenario& it, const Workload& web) {
  wait_until("both pods have more memory than they use", [&] {
    return std::ranges::count_if(it.pods(web), [](const PodPtr& pod) {
             return requests_of(*pod).memory > size_from("/1100Mi").memory;
           }) == 2;
  });
}

void crash_loop_is_resized_past_its_budget(Scenario& it) {
  await_room_to_run(it, deploy_crash_loop(it, "InPlaceOrRecreate"));
  expect_equal("attempts to evict", it.attempts("pods/eviction").size(), 0);
}

void crash_loop_names_its_budget(Scenario& it) {
  const auto web = deploy_crash_loop(it, "Recreate");
  await_hold(it, {"guardian", "unhealthyPodEvictionPolicy"});
  expect_equal("evictions", it.evictions().size(), 0);
  it.admin().patch(it.path(kinds::disruption_budget, "guardian"),
                   members(R"("spec": {"unhealthyPodEvictionPolicy": "AlwaysAllow"})"));
  await_room_to_run(it, web);
}

void limit_below_use_is_not_sent(Scenario& it) {
  const Workload web{.containers = {{"100m/1Gi", "/1Gi"}}, .usage = "cpu=500m,memory=800Mi"};
  const auto before = it.deploy(web);
  it.autoscale(web, {"InPlaceOrRecreate", R"("maxAllowed": {"memory": "400Mi"})"});
  await_hold(it, {"MemoryInUse", "first"});
  it.await_requests(web, "587m/1Gi");
  expect(!it.ever_had_pod(
             [](const Pod& pod) { return pod.containers[0].spec.limits != size_from("/1Gi"); }),
         "a lower limit was sent");

  it.set_usage(web, "cpu=500m,memory=100Mi");
  it.await_requests(web, "587m/400Mi");
  it.expect_kept(web, before);
}

void pause_holds_until_it_is_lifted(const Scenario& it, const std::string& path,
                                    const std::string& whose) {
  const auto annotate = [&](const Document& value) {
    Document change;
    change["metadata"]["annotations"][kube::pause_keys.paused] = value;
    it.admin().patch(path, change);
  };
  const Workload web;
  const auto before = it.deploy(web);
  it.autoscale(web, {"InPlaceOrRecreate"});
  annotate("True");
  it.await_control_loop();
  it.set_usage(web, steady_usage);
  await_hold(it, {"Paused", whose});
  it.await_target(steady_target);
  it.expect_untouched(web, before);

  annotate(nullptr);
  it.await_requests(web, steady_target);
}

void sidecar_is_sized_only_if_named(const Scenario& it, bool is_named) {
  const Workload web{.usage = steady_usage, .spec = with_sidecar("100m", "100Mi")};
  it.deploy(web);
  it.autoscale(web, {.policy = is_named ? R"("containerName": "proxy")" : ""});
  it.await_pods(web, "is sized", [&](const Pod& pod) {
    return requests_of(pod) == size_from(steady_target) &&
           requests_of(pod, 1) == size_from(is_named ? steady_target : "100m/100Mi");
  });
}

}  // namespace

/// `plumb run`, and the reasons for which it leaves a pod alone or gives it less.
PLUMB_SUITE(harm_suite) {
  Suite suite{.name = "Harm", .replicas = {{Command::run, {{"eviction-rate-limit", "0"}}}}};
  suite.prepare = [](Stage& stage) {
    install_flocks(stage);
    pretend_nodes_come_on_demand(stage);
  };
  for (const std::string mode : {"Recreate", "InPlaceOrRecreate"}) {
    suite.add(
        "AFullQuotaHoldsUpdatesAndRefusesNoPodIn" + mode,
        [mode](Scenario& it) { full_quota_holds_updates(it, mode); }, versions_for(mode));
  }
  suite.add("AQuotaWithRoomForSomeLosesNoPod", quota_with_room_for_some_loses_no_pod);
  suite.add("ABurstOfPodsIsSizedWhileTheQuotaLasts", burst_of_pods_is_sized_while_the_quota_lasts);
  suite.add("ALimitRatioHoldsUpdatesAndRefusesNoPod", limit_ratio_holds_updates);
  suite.add("ACrashLoopBehindABudgetIsResized", crash_loop_is_resized_past_its_budget,
            with_resizes);
  suite.add("ACrashLoopThatCannotBeEvictedNamesItsBudget", crash_loop_names_its_budget,
            with_unhealthy_pod_eviction_policy);
  suite.add("AMemoryLimitBelowUseIsNotSent", limit_below_use_is_not_sent, with_resizes);
  suite.add("APausedVpaUpdatesNothing", [](Scenario& it) {
    pause_holds_until_it_is_lifted(it, it.path(kinds::vpa), "the VPA");
  });
  suite.add("APausedNamespaceUpdatesNothing", [](Scenario& it) {
    pause_holds_until_it_is_lifted(it, kinds::name_space.path({.name = it.ns()}, ""),
                                   "the namespace");
  });
  suite.add(
      "ASidecarKeepsItsSize", [](Scenario& it) { sidecar_is_sized_only_if_named(it, false); },
      with_native_sidecars);
  suite.add(
      "ASidecarThatAPolicyNamesIsSized",
      [](Scenario& it) { sidecar_is_sized_only_if_named(it, true); }, with_native_sidecars);
  add_node_cap_cases(suite);
  add_ownership_cases(suite);
  return suite;
}

}  // namespace plumb::e2e
