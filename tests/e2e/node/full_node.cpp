#include <algorithm>

#include "kube/base/scanner.hpp"
#include "tests/e2e/harness/tenant.hpp"
#include "tests/e2e/node/node.hpp"
#include "tests/e2e/node/steps.hpp"

// Cases that fill the node.
namespace plumb::e2e {
namespace {

const Workload fifty_millicores{.replicas = 1, .containers = {{"50m/50Mi", "200m/50Mi"}}};

std::int64_t allocatable_to(const Scenario& it, const Pod& pod, Resource resource) {
  const auto node = it.admin().get(kinds::node.path({.name = pod.node}, ""));
  return kube::amount_in(size_in(node["status"]["allocatable"]), resource).value;
}

/// Returns the pods of `fifty_millicores`, once a workload named `filler` leaves only 50m free.
Pods launch_on_a_full_node(const Scenario& it) {
  auto pods = launch_and_await(it, fifty_millicores);
  const auto rest = allocatable_to(it, *pods.front(), Resource::cpu) - 100;
  launch_and_await(it,
                   {.name = "filler", .replicas = 1, .containers = {{fmt::format("{}m", rest)}}});
  return pods;
}

void eviction_waits_for_room(Scenario& it) {
  const auto before = launch_on_a_full_node(it);
  it.autoscale(fifty_millicores, following_advice("Recreate"), {{"200m/50Mi"}});
  await_hold(it, {"NoNodeHasRoom"});
  await_limits(it, fifty_millicores, "200m/50Mi");
  it.expect_untouched(fifty_millicores, before);

  // The pod's own request counts as free.
  it.advise(fifty_millicores, {{"100m/50Mi"}});
  await_limits(it, fifty_millicores, "400m/50Mi");

  it.advise(fifty_millicores, {{"200m/50Mi"}});
  it.admin().remove(it.path(kinds::deployment, "filler"));
  await_limits(it, fifty_millicores, "800m/50Mi");
}

void deferred_resize_waits_for_room(Scenario& it) {
  const auto before = launch_on_a_full_node(it);
  const auto capacity = allocatable_to(it, *before.front(), Resource::cpu);
  it.autoscale(fifty_millicores, following_advice("InPlaceOrRecreate"), {{"200m/50Mi"}});
  const auto pod = await_pod(it, "the resize is deferred", [](const Pod& version) {
    return pod_condition(version, "PodResizePending")["reason"] == "Deferred";
  });
  expect_equal(
      "the kubelet's message", pod_condition(*pod, "PodResizePending")["message"],
      fmt::format("Node didn't have enough resource: cpu, requested: 200, used: {}, capacity: {}",
                  capacity - 100, capacity));
  await_hold(it, {"ResizePending"});
  await_limits(it, fifty_millicores, "200m/50Mi");

  it.admin().remove(it.path(kinds::deployment, "filler"));
  await_limits(it, fifty_millicores, "800m/50Mi");
  it.expect_kept(fifty_millicores, before);
}

void pressure_counts_for_both_containers(Scenario& it) {
  const Workload web{
      .replicas = 1, .containers = {{"10m/20Mi"}, {"10m/20Mi"}}, .usage = "memory=10Mi"};
  const auto pod = launch_and_await(it, web).front();
  it.autoscale(web, sizing_memory("Off"));
  it.await_recommendation();
  // Enough for the kubelet to step in, and too little for the kernel.
  const auto most = allocatable_to(it, *pod, Resource::memory) - bytes_in("140Mi").value;
  Document change;
  change["metadata"]["annotations"] = {
      {fmt::format("{}.first", sandbox::usage_annotation), fmt::format("memory={}", most)},
      {fmt::format("{}.second", sandbox::usage_annotation), "memory=60Mi"}};
  it.admin().patch(kinds::pod.path(pod->meta.key), change);

  const auto notes = await_pod_event(it, "Evicted")["metadata"]["annotations"];
  const std::string names = notes["offending_containers"];
  const auto offending_containers = kube::split(names, ",");
  expect(offending_containers.size() == 2, "the offending_containers are {}", names);
  expect_equal("the starved resource", notes["starved_resource"], "memory");
  await_pod(it, "the kubelet has ended the pod", [](const Pod& version) {
    return version.has_finished() &&
           pod_condition(version, "DisruptionTarget")["reason"] == "TerminationByKubelet";
  });
  const std::string usages = notes["offending_containers_usage"];
  for (const std::size_t container : {0U, 1U}) {
    // The kubelet names them in any order.
    const auto place = std::ranges::find(offending_containers, container_names[container]) -
                       offending_containers.begin();
    const auto used = bytes_in(kube::split(usages, ",").at(static_cast<std::size_t>(place))).value;
    // Usage alone would give at most 1.15 times as much, and 5% for the bucket.
    wait_until(fmt::format("the eviction counts for the {} container", container_names[container]),
               [&] {
                 const auto target = recommended(it.vpa(), "uncappedTarget", container);
                 return kube::amount_in(target, Resource::memory).value > used * 13 / 10;
               });
  }
  const auto said = Tenant{it}.plumb({"explain", "web"}).text;
  expect(said.find("OOM kill") == std::string::npos && said.find("OOM-kill") == std::string::npos,
         "plumb explain says: {}", said);
  expect(await_limits(it, web, "/").front()->meta.uid != pod->meta.uid, "the pod still runs");
}

}  // namespace

void add_full_node_cases(Suite& core, Suite& rest) {
  core.add_alone("AnEvictionWaitsUntilTheNodeHasRoom", eviction_waits_for_room);
  rest.add_alone("ADeferredResizeWaitsUntilTheNodeHasRoom", deferred_resize_waits_for_room,
                 with_resizes);
  rest.add_alone("NodePressureCountsForBothContainers", pressure_counts_for_both_containers);
}

}  // namespace plumb::e2e
