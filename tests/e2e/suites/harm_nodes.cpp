#include <algorithm>

#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

/// Two containers that want more than 5Gi each.
Workload hungry_workload(std::string spec = {}) {
  return {.replicas = 2,
          .containers = {{}, {}},
          .usage = "cpu=500m,memory=5Gi",
          .spec = std::move(spec)};
}

void await_cap(const Scenario& it, const std::string& memory) {
  const auto room = kube::amount_in(size_from("/" + memory), Resource::memory).value;
  wait_until("the memory targets add up to " + memory, [&] {
    const auto vpa = it.vpa();
    std::int64_t spare = room;
    for (const std::size_t container : {0U, 1U}) {
      spare -= kube::amount_in(recommended(vpa, "target", container), Resource::memory).value;
    }
    // Each target is rounded down to a byte.
    return spare >= 0 && spare <= 2 && condition_of(vpa, "CappedByNodeSize") == "True";
  });
}

void watch_hungry_pods(const Scenario& it, std::string spec) {
  const auto web = hungry_workload(std::move(spec));
  it.deploy(web);
  it.autoscale(web, {"Off"});
}

void pod_is_capped_and_runs(Scenario& it) {
  // One for each pod, old or new.
  for (int node = 0; node < 4; ++node) add_pool_node(it, "8Gi");
  const auto web = hungry_workload(in_own_pool(it));
  it.deploy(web);
  it.autoscale(web, {});
  await_cap(it, "8Gi");
  it.await_pods(web, "has nearly half a node for each container", [](const Pod& pod) {
    return requests_of(pod).memory > size_from("/4000Mi").memory;
  });
  expect(!it.ever_had_pod(&Pod::unschedulable), "a pod did not fit its node");
  expect(recommended(it.vpa(), "uncappedTarget").memory > size_from("/5Gi").memory,
         "the uncapped target should still say what is needed");
}

void sidecar_counts_towards_the_cap(Scenario& it) {
  watch_hungry_pods(it, with_sidecar("100m", "2Gi"));
  await_cap(it, "6Gi");
}

void selectors_and_taints_choose_the_node(Scenario& it) {
  add_pool_node(it, "2Gi");
  add_pool_node(it, "4Gi");
  add_pool_node(it, "64Gi", true);
  watch_hungry_pods(it, in_own_pool(it));
  await_cap(it, "4Gi");
}

void affinity_chooses_the_node(Scenario& it) {
  add_pool_node(it, "3Gi");
  add_pool_node(it, "5Gi");
  watch_hungry_pods(it, in_own_pool(it) + R"(, "affinity": {"nodeAffinity":
      {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms":
        [{"matchExpressions": [{"key": "size", "operator": "NotIn", "values": ["5Gi"]}]}]}}})");
  await_cap(it, "3Gi");
}

void daemon_sets_take_their_share(Scenario& it) {
  add_pool_node(it, "6Gi");
  watch_hungry_pods(it, in_own_pool(it));
  await_cap(it, "6Gi");
  it.deploy({.kind = &kinds::daemon_set,
             .name = "agent",
             .replicas = 1,
             .containers = {{"100m/1Gi"}},
             .spec = in_own_pool(it)});
  await_cap(it, "5Gi");
}

void daemon_on_a_small_node_is_spared(Scenario& it) {
  add_pool_node(it, "2Gi");
  add_pool_node(it, "16Gi");
  const Workload agents{.kind = &kinds::daemon_set, .replicas = 2, .spec = in_own_pool(it)};
  it.deploy(agents);
  it.autoscale(agents, {.recommender = "nobody"}, {{"100m/3Gi"}});
  const auto is_on_small_node = [](const Pod& pod) { return pod.node.view().ends_with("-2"); };
  const auto has_what_fits = [&](const Pod& pod) {
    return requests_of(pod) == size_from(is_on_small_node(pod) ? "100m/100Mi" : "100m/3Gi");
  };
  it.await_pods(agents, "has what fits its node", has_what_fits);
  await_hold(it, {"NodeTooSmall", "has room for 2Gi of memory"});
  expect_equal("evictions", it.evictions().size(), 1);

  const auto before = it.pods(agents);
  const auto spared =
      *std::ranges::find_if(before, [&](const PodPtr& pod) { return is_on_small_node(*pod); });
  it.admin().remove(kinds::pod.path(spared->meta.key));
  it.await_pods(agents, "has what fits, after a deletion too", [&](const Pod& pod) {
    return pod.meta.uid != spared->meta.uid && has_what_fits(pod);
  });
}

void removed_node_is_remembered(Scenario& it) {
  add_pool_node(it, "2Gi");
  watch_hungry_pods(it, in_own_pool(it));
  await_cap(it, "2Gi");
  const auto large = add_pool_node(it, "7Gi");
  await_cap(it, "7Gi");
  it.admin().remove(large);
  it.await_control_loop();
  await_cap(it, "7Gi");
}

void no_eligible_node_is_no_cap(Scenario& it) {
  watch_hungry_pods(it, in_own_pool(it) + R"(, "nodeName": "node-0")");
  const auto vpa = it.await_recommendation();
  expect(recommended(vpa, "target").memory > size_from("/5Gi").memory, "the target is capped");
  expect_equal("the condition", condition_of(vpa, "CappedByNodeSize"), "");
}

void pending_pod_is_replaced(Scenario& it) {
  const Workload web{.usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {.policy = R"("minAllowed": {"memory": "9Gi"})"});
  wait_until("a replacement cannot be scheduled",
             [&] { return it.ever_had_pod(&Pod::unschedulable); });
  it.admin().patch(it.path(kinds::vpa), members(R"("spec": {"resourcePolicy": null})"));
  it.await_requests(web, steady_target);
  expect_equal("the fewest Ready pods", it.fewest_ready(3), 2);
}

}  // namespace

void add_node_cap_cases(Suite& suite) {
  suite.cluster.nodes.allocatable.memory = {std::int64_t{8} << 30};
  suite.cluster.nodes.count = 32;
  suite.add("APodThatWouldFitNoNodeIsCappedAndRuns", pod_is_capped_and_runs);
  suite.add("ASidecarCountsTowardsTheCap", sidecar_counts_towards_the_cap, with_native_sidecars);
  suite.add("SelectorsAndTaintsChooseTheLargestNode", selectors_and_taints_choose_the_node);
  suite.add("AffinityChoosesTheLargestNode", affinity_chooses_the_node);
  suite.add("DaemonSetsTakeTheirShareOfANode", daemon_sets_take_their_share);
  suite.add("ADaemonOnASmallNodeIsSpared", daemon_on_a_small_node_is_spared);
  suite.add("TheCapOutlastsALargeNodeThatIsRemoved", removed_node_is_remembered);
  suite.add("NoEligibleNodeMeansNoCap", no_eligible_node_is_no_cap);
  suite.add("APodLeftPendingByASizeThatFellIsReplaced", pending_pod_is_replaced);
}

}  // namespace plumb::e2e
