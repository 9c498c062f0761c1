#include "tests/e2e/node/node.hpp"
#include "tests/e2e/node/steps.hpp"

namespace plumb::e2e {
namespace {

void resize_or_fail(const Scenario& it, const Pod& pod, const Sizes& sizes) {
  const auto response = resize(it, pod, sizes);
  expect(response.ok(), "the resize got {}: {}", response.status, response.body);
}

std::string reported_size(const Pod& pod, const std::string& pointer) {
  return describe(size_in(field(container_status(pod), pointer)));
}

Scenario::PodTest shows_state(const std::string& pointer, const std::string& reason, int restarts) {
  return [=](const Pod& pod) {
    const auto status = container_status(pod);
    return field(status, pointer + "/reason") == reason && status["restartCount"] == restarts;
  };
}

void resize_takes_three_writes(Scenario& it) {
  const Workload web{.replicas = 1, .containers = {{"10m/50Mi", "200m/50Mi"}}};
  const auto pod = launch_and_await(it, web).front();
  resize_or_fail(it, *pod, {"20m/100M", "400m/100M"});
  const auto shows = [](const std::string& allocated, const std::string& limits, bool in_progress) {
    return [=](const Pod& version) {
      const auto condition = pod_condition(version, "PodResizeInProgress");
      return version.containers[0].spec.limits == size_from("400m/100M") &&
             reported_size(version, "/allocatedResources") == allocated &&
             reported_size(version, "/resources/limits") == limits &&
             condition.is_null() != in_progress && !condition.contains("reason");
    };
  };
  await_writes(it, *pod,
               {{"the spec", shows("10m/50Mi", "200m/50Mi", false)},
                {"the allocation", shows("20m/100M", "200m/50Mi", true)},
                {"the new resources", shows("20m/100M", "400m/100M", false)}});
  // A whole number of pages.
  await_limits(it, web, "400m/97656Ki");
  await_pod_event(it, "ResizeCompleted");
}

void refusal_outlasts_its_spec(Scenario& it) {
  const Workload web{.replicas = 1, .containers = {{"10m/50Mi", "200m/50Mi"}}};
  const auto pod = launch_and_await(it, web).front();
  const auto is_refused = [](std::int64_t generation) {
    return [generation](const Pod& version) {
      auto condition = pod_condition(version, "PodResizePending");
      return version.meta.generation == generation && condition["reason"] == "Infeasible" &&
             condition["observedGeneration"] == 2 &&
             condition.value("message", "")
                 .starts_with(
                     "Node didn't have enough capacity: cpu, requested: 100000, capacity: ");
    };
  };
  resize_or_fail(it, *pod, {"100/50Mi", "200/50Mi"});
  await_pod(it, "the resize is infeasible", is_refused(2));
  expect_equal("the cgroup", limits_in_cgroup(it, *pod, "first"), "200m/50Mi");

  resize_or_fail(it, *pod, {"20m/50Mi", "400m/50Mi"});
  await_writes(it, *pod,
               {{"the old answer beside the new spec", is_refused(3)},
                {"no answer", [](const Pod& version) {
                   return pod_condition(version, "PodResizePending").is_null();
                 }}});
  await_limits(it, web, "400m/50Mi");
}

void page_cache_blocks_a_lower_limit(Scenario& it) {
  const auto& web = caching_workload;
  const auto pod = launch_with_page_cache(it).front();
  resize_or_fail(it, *pod, {"20m/60Mi", "800m/60Mi"});
  await_pod(it, "the kubelet cannot lower the limit", [](const Pod& version) {
    auto condition = pod_condition(version, "PodResizeInProgress");
    return condition["reason"] == "Error" &&
           condition.value("message", "")
               .starts_with(
                   "cannot decrease memory limits: [attempting to set pod memory limit "
                   "(62914560) below current usage (");
  });
  expect_equal("the cgroup", limits_in_cgroup(it, *pod, "first"), "400m/150Mi");

  it.set_usage(web, "memory=23Mi");
  await_limits(it, web, "800m/60Mi");
}

void resize_in_back_off_misses_the_pod(Scenario& it) {
  const auto web = limited_to("50Mi", "memory=100Mi");
  launch(it, web);
  const auto pod = await_pod(it, "there is a pod", [](const Pod&) { return true; });
  await_writes(it, *pod,
               {{"the first kill", shows_state("/state/terminated", "OOMKilled", 0)},
                {"the third", shows_state("/state/terminated", "OOMKilled", 2)},
                {"the back-off", shows_state("/state/waiting", "CrashLoopBackOff", 2)}});
  resize_or_fail(it, *pod, {"10m/150Mi", "/150Mi"});
  await_writes(it, *pod,
               {{"the new size, and no condition",
                 [](const Pod& version) {
                   return reported_size(version, "/resources/limits") == "/150Mi" &&
                          pod_condition(version, "PodResizeInProgress").is_null();
                 }},
                {"a kill after the resize", shows_state("/state/terminated", "OOMKilled", 3)}});
  expect_equal("the pod's cgroup", limits_in_cgroup(it, *pod, ""), "/50Mi");

  it.set_usage(web, "memory=20Mi");
  await_limits(it, web, "/150Mi", "/50Mi");
  resize_or_fail(it, *pod, {"10m/160Mi", "/160Mi"});
  await_limits(it, web, "/160Mi");
}

}  // namespace

void add_kubelet_cases(Suite& core, Suite& rest) {
  core.add("TheKubeletResizesInThreeWrites", resize_takes_three_writes, with_resizes);
  rest.add("TheKubeletLeavesThePodsCgroupIfNothingRuns", resize_in_back_off_misses_the_pod,
           with_resizes);
  rest.add("TheKubeletsRefusalOutlastsItsSpec", refusal_outlasts_its_spec, with_resizes_of_1_34);
  rest.add("TheKubeletCountsPageCacheAgainstALowerLimit", page_cache_blocks_a_lower_limit,
           with_resizes_of_1_34);
}

}  // namespace plumb::e2e
