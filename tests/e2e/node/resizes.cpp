#include <algorithm>

#include "tests/e2e/disruption/steps.hpp"
#include "tests/e2e/harness/tenant.hpp"
#include "tests/e2e/node/node.hpp"
#include "tests/e2e/node/steps.hpp"

namespace plumb::e2e {
namespace {

Workload idle_workload(int replicas = 1) {
  return {.replicas = replicas, .containers = {{"10m/50Mi", "200m/50Mi"}}};
}

void grows_and_shrinks_without_a_restart(Scenario& it) {
  const auto web = idle_workload();
  const auto before = launch_and_await(it, web);
  it.autoscale(web, following_advice("InPlaceOrRecreate"), {{"30m/120Mi"}});
  await_limits(it, web, "600m/120Mi");
  it.advise(web, {{"15m/40Mi"}});
  const auto pod = await_limits(it, web, "300m/40Mi").front();
  it.expect_kept(web, before);
  expect_equal("restarts", container_status(*pod)["restartCount"], 0);
}

void limit_rules_reach_the_cgroup(Scenario& it) {
  const Workload web{.replicas = 1, .containers = {{"10m/50Mi", "200m/200Mi"}}};
  const auto before = launch_and_await(it, web);
  auto autoscaler = following_advice("InPlaceOrRecreate");
  autoscaler.annotations = {{"plumb.vpa/limits", "cpu=None,memory=1x"}};
  it.autoscale(web, autoscaler, {{"30m/120Mi"}});
  await_limits(it, web, "600m/120Mi");
  it.expect_kept(web, before);
  it.admin().remove(kinds::pod.path(before.front()->meta.key));
  await_limits(it, web, "/120Mi");
}

void resize_restarts_the_container(Scenario& it) {
  const auto web = idle_workload();
  const auto before = launch_and_await(it, web, restart_on_resize);
  it.autoscale(web, following_advice("InPlaceOrRecreate"), {{"20m/80Mi"}});
  await_limits(it, web, "400m/80Mi");
  await_writes(it, *before.front(), {{"a restart after a clean exit", [](const Pod& pod) {
                                        auto status = container_status(pod);
                                        return status["restartCount"] == 1 &&
                                               field(status, "/lastState/terminated/reason") ==
                                                   "Completed";
                                      }}});
  it.expect_kept(web, before);
}

/// A real kubelet may restart a container without ever showing its pod as not Ready.
void restarts_follow_each_other(Scenario& it) {
  const auto web = idle_workload(4);
  const auto before = launch_and_await(it, web, restart_on_resize);
  allow_unavailable(it, web, 0);
  it.autoscale(web, following_advice("InPlaceOrRecreate"), {{"20m/80Mi"}});
  await_hold(it, {"PodDisruptionBudget", "guardian"});
  expect_equal("attempts to resize", it.attempts("pods/resize").size(), 0);

  allow_unavailable(it, web, 1);
  await_limits(it, web, "400m/80Mi");
  it.expect_kept(web, before);
  const auto is_restarting = [](const Pod& pod) {
    const auto& first = pod.containers[0];
    return first.spec.requests == size_from("20m/80Mi") &&
           (!pod.is_ready() || first.current().requests != first.spec.requests);
  };
  for (const auto& pods : it.history()) {
    const auto restarting =
        std::ranges::count_if(pods, [&](const auto& pod) { return is_restarting(*pod); });
    expect(restarting <= 1, "{} pods were restarting at once", restarting);
  }
}

void throttled_container_gets_more(Scenario& it) {
  const Workload web{.replicas = 1, .containers = {{"50m/50Mi", "100m/50Mi"}}, .usage = "cpu=300m"};
  const auto before = launch_and_await(it, web);
  const auto used = await_usage(it, before.front(), "CPU", [](const kube::ResourceList& usage) {
    return usage.cpu >= size_from("70m").cpu;
  });
  expect(used.cpu <= size_from("115m").cpu, "it is seen to use {}, beyond its limit", *used.cpu);
  it.autoscale(web, {.mode = "InPlaceOrRecreate",
                     .policy = R"("controlledResources": ["cpu"], "maxAllowed": {"cpu": "75m"})",
                     .update_policy = R"("minReplicas": 1)"});
  await_limits(it, web, "150m/50Mi");
  it.expect_kept(web, before);
}

void boost_reaches_the_cgroup_and_ends(Scenario& it) {
  const auto boost_for = [](int seconds) {
    return fmt::format(
        R"("startupBoost": {{"cpu": {{"type": "Factor", "factor": 3, "durationSeconds": {}}}}})",
        seconds);
  };
  const auto web = idle_workload();
  auto autoscaler = following_advice("InPlaceOrRecreate");
  autoscaler.spec = boost_for(3600);
  it.autoscale(web, autoscaler, {{"10m/50Mi"}});
  it.await_webhook_cache();
  launch(it, web);
  const auto boosted = await_limits(it, web, "600m/50Mi");

  it.admin().patch(it.path(kinds::vpa), {{"spec", members(boost_for(1))}});
  await_limits(it, web, "200m/50Mi");
  it.expect_kept(web, boosted);
}

void page_cache_costs_no_pod(const Scenario& it, const std::string& mode) {
  const auto& web = caching_workload;
  const auto before = launch_with_page_cache(it);
  it.autoscale(web, following_advice(mode), {{"20m/60Mi"}});
  it.await_condition("UpdateHeld", {"ResizeFailing", "cannot decrease memory limits"});
  expect(it.vpa()["status"].dump().find("maxAllowed") == std::string::npos,
         "the remedy is one that cannot work");
  await_limits(it, web, "800m/150Mi");

  it.advise(web, {{"20m/200Mi"}});
  await_limits(it, web, "800m/200Mi");
  it.expect_kept(web, before);
}

void infeasible_resize_waits_for_a_lower_target(Scenario& it) {
  const auto web = idle_workload();
  const auto before = launch_and_await(it, web);
  it.autoscale(web, following_advice("InPlace"), {{"100/50Mi"}});
  await_hold(it, {"ResizeInfeasible"});
  expect_equal("the cgroup", limits_in_cgroup(it, *before.front(), "first"), "200m/50Mi");

  it.advise(web, {{"20m/50Mi"}});
  await_limits(it, web, "400m/50Mi");
  it.expect_kept(web, before);
}

void stale_refusals_do_not_free_the_budget(Scenario& it) {
  const auto web = idle_workload(6);
  const auto before = launch_and_await(it, web, restart_on_resize);
  it.autoscale(web, following_advice("InPlace"), {{"100/50Mi"}});
  it.await_pods(web, "has an infeasible resize", [](const Pod& pod) {
    return pod_condition(pod, "PodResizePending")["reason"] == "Infeasible";
  });
  it.advise(web, {{"20m/50Mi"}});
  await_limits(it, web, "400m/50Mi");

  const auto is_restarting = [](const PodPtr& pod) {
    return pod->containers[0].spec.requests == size_from("20m/50Mi") &&
           container_status(*pod)["restartCount"] == 0;
  };
  std::ptrdiff_t most = 0;
  for (const auto& pods : it.history()) {
    most = std::max(most, std::ranges::count_if(pods, is_restarting));
  }
  expect(most >= 1 && most <= 3, "{} pods were restarting at once, with a budget of 3", most);
  it.expect_kept(web, before);
}

}  // namespace

void add_resize_cases(Suite& core, Suite& rest) {
  core.add("APodGrowsAndShrinksWithoutARestart", grows_and_shrinks_without_a_restart,
           with_resizes_of_1_34);
  rest.add("LimitRulesReachTheCgroup", limit_rules_reach_the_cgroup, with_resizes_of_1_34);
  core.add("AResizeRestartsAContainerThatAsksForIt", resize_restarts_the_container, with_resizes);
  core.add("ABoostReachesTheCgroupAndEnds", boost_reaches_the_cgroup_and_ends, with_resizes);
  core.add(
      "PageCacheCostsNoPodInInPlaceOrRecreate",
      [](Scenario& it) { page_cache_costs_no_pod(it, "InPlaceOrRecreate"); }, with_resizes_of_1_34);
  rest.add(
      "PageCacheBlocksNoIncreaseInInPlace",
      [](Scenario& it) { page_cache_costs_no_pod(it, "InPlace"); }, with_resizes_of_1_34);
  core.add("AnInfeasibleResizeWaitsForALowerTarget", infeasible_resize_waits_for_a_lower_target,
           with_resizes);
  rest.add_alone("RestartsUnderABudgetFollowEachOther", restarts_follow_each_other, with_resizes);
  rest.add_alone("StaleRefusalsDoNotFreeTheBudget", stale_refusals_do_not_free_the_budget,
                 with_resizes_of_1_34);
  rest.add_alone("AThrottledContainerGetsMoreCpu", throttled_container_gets_more, with_resizes);
}

}  // namespace plumb::e2e
