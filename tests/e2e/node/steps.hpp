#pragma once

#include "tests/e2e/harness/scenario.hpp"

// Steps that work on either kind of node.
namespace plumb::e2e {

/// A busy machine makes the real node five times slower.
inline constexpr Duration node_patience = 3min;

/// The default minimum of a pod would leave the real node room for few.
inline const sandbox::Flags small_pod_flags{{"leader-elect", "false"},
                                            {"pod-recommendation-min-cpu-millicores", "10"},
                                            {"pod-recommendation-min-memory-mb", "10"}};

/// One pod that requests 10m, and has `memory` as its request and its limit.
Workload limited_to(const std::string& memory, std::string usage = "memory=20Mi");

/// A VPA that acts on one replica too, and that Plumb recommends memory for.
Autoscaler sizing_memory(std::string mode, const std::string& further_policy = {});
/// The same, but its recommendation is written by hand.
Autoscaler following_advice(std::string mode);

Amount bytes_in(std::string_view memory);
Amount memory_target(const Scenario& it, std::string_view vpa = "web");

/// For `launch`.
inline constexpr std::string_view restart_on_resize = R"("resizePolicy": [
    {"resourceName": "cpu", "restartPolicy": "RestartContainer"},
    {"resourceName": "memory", "restartPolicy": "RestartContainer"}])";

/// Creates the workload with the load program. `container` is further JSON members of its first.
void launch(const Scenario& it, const Workload& workload, std::string_view container = {});
/// Also waits until its pods are Ready, and returns them.
Pods launch_and_await(const Scenario& it, const Workload& workload,
                      std::string_view container = {});

inline const Workload caching_workload{
    .replicas = 1, .containers = {{"10m/150Mi", "400m/150Mi"}}, .usage = "memory=10Mi,cache=80Mi"};
/// Returns the pods of `caching_workload` once they have a working set of 23Mi, and 80Mi of cache.
Pods launch_with_page_cache(const Scenario& it);

/// Resizes the first container, as a user would.
kube::Response resize(const Scenario& it, const Pod& pod, const Sizes& sizes);

/// Null if the pod's status has no such entry.
Document container_status(const Pod& pod, std::string_view container = "first");
Document pod_condition(const Pod& pod, std::string_view type);

/// Returns the first of the namespace's pods that passes `test` now.
PodPtr await_pod(const Scenario& it, std::string_view what, const Scenario::PodTest& test);

struct ExpectedWrite {
  std::string what;
  Scenario::PodTest test;
};
/// Waits until the pod has been through these states in this order, with any others between them.
void await_writes(const Scenario& it, const Pod& pod, const std::vector<ExpectedWrite>& writes);

/// Returns the first event with that reason about a pod.
Document await_pod_event(const Scenario& it, std::string_view reason);

/// Returns what the container is seen to use, once that passes `test`.
kube::ResourceList await_usage(const Scenario& it, const PodPtr& pod, std::string_view what,
                               const std::function<bool(const kube::ResourceList&)>& test);

/// As in `200m/100Mi`, of the pod itself if `container` is empty. `none` if there is no such
/// cgroup.
std::string limits_in_cgroup(const Scenario& it, const Pod& pod, std::string_view container);

/// Waits until each pod of the workload runs with these limits in its first container's cgroup.
/// Those of the pod's own cgroup are the same, unless `of_pod` is given.
Pods await_limits(const Scenario& it, const Workload& workload, std::string_view limits,
                  std::string_view of_pod = {});

/// Waits until the container runs in each pod, and neither its cgroup nor the pod's has a memory
/// limit of `memory` or less.
Pods await_room_for(const Scenario& it, const Workload& workload, std::string_view memory,
                    std::string_view container = "first");

}  // namespace plumb::e2e
