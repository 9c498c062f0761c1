#include <algorithm>

#include "tests/e2e/node/node.hpp"
#include "tests/e2e/node/steps.hpp"

namespace plumb::e2e {
namespace {

/// What every process here needs, where its limit is 50Mi.
constexpr auto needed_usage = "memory=100Mi";

/// Returns the pods once they have been seen to use it, by when every kill has been counted.
Pods await_recovery(const Scenario& it, const Workload& web) {
  const auto began = sandbox::now();
  auto pods = await_room_for(it, web, "105Mi");
  const auto took = sandbox::now() - began;
  for (const auto& pod : pods) {
    await_usage(it, pod, "100Mi", [](const kube::ResourceList& used) {
      return used.memory >= size_from("/100Mi").memory;
    });
  }
  const auto target = memory_target(it);
  fmt::print("{}: recovered in {:.1f} s, with {} resizes, {} evictions and the target {}Mi\n",
             it.ns(), to_seconds(took), it.attempts("pods/resize").size(), it.evictions().size(),
             (target.value + (1 << 19)) >> 20);
  expect(target < bytes_in("200Mi"), "the target is {} bytes", target.value);
  expect(!it.ever_had_pod([](const Pod& pod) {
    return pod.containers[0].spec.limits.memory >= size_from("/200Mi").memory;
  }),
         "a pod was given 200Mi or more");
  return pods;
}

void await_back_off(const Scenario& it) {
  await_pod(it, "the container has a long back-off", [](const Pod& pod) {
    auto status = container_status(pod);
    return status["restartCount"] >= 2 &&
           field(status, "/state/waiting/reason") == "CrashLoopBackOff";
  });
}

void running_containers_recover(const Scenario& it, const std::string& mode, int replicas) {
  auto web = limited_to("50Mi");
  web.replicas = replicas;
  launch_and_await(it, web);
  it.autoscale(web, sizing_memory(mode));
  it.set_usage(web, needed_usage);
  await_recovery(it, web);
  const auto target = memory_target(it);
  expect(target > bytes_in("174Mi") && target < bytes_in("176Mi"),
         "one kill at 50Mi gives 175Mi, but the target is {} bytes", target.value);
}

void container_killed_at_start_recovers(Scenario& it) {
  const auto web = limited_to("50Mi", needed_usage);
  it.autoscale(web, sizing_memory("InPlaceOrRecreate"));
  launch(it, web);
  await_recovery(it, web);
}

void container_in_back_off_recovers(const Scenario& it, const std::string& mode) {
  const auto web = limited_to("50Mi", needed_usage);
  launch(it, web);
  await_back_off(it);
  const auto before = it.pods(web);
  it.autoscale(web, sizing_memory(mode));
  await_recovery(it, web);
  if (mode == "InPlace") it.expect_kept(web, before);
}

void only_replica_recovers_by_default(Scenario& it) {
  const auto web = limited_to("50Mi", needed_usage);
  launch(it, web, restart_on_resize);
  await_back_off(it);
  auto autoscaler = sizing_memory("InPlaceOrRecreate");
  autoscaler.update_policy = {};
  it.autoscale(web, autoscaler);
  await_recovery(it, web);
}

void raising_the_cap_ends_a_back_off(Scenario& it) {
  const auto web = limited_to("50Mi", needed_usage);
  it.autoscale(web, sizing_memory("InPlaceOrRecreate", R"("maxAllowed": {"memory": "50Mi"})"));
  launch(it, web);
  it.await_condition("UpdateHeld", {"MemoryCapReached", "maxAllowed"});
  await_back_off(it);
  const auto raised = sizing_memory("InPlaceOrRecreate", R"("maxAllowed": {"memory": "1Gi"})");
  it.admin().patch(it.path(kinds::vpa), {{"spec", autoscaler_object(web, raised)["spec"]}});
  await_recovery(it, web);
}

void next_pod_of_a_job_gets_more(Scenario& it) {
  auto job = limited_to("50Mi", needed_usage);
  job.kind = &kinds::job;
  job.spec = R"("restartPolicy": "Never")";
  it.autoscale(job, sizing_memory("Initial"));
  launch(it, job);
  const auto victim = await_pod(it, "a pod has failed", &Pod::has_finished);
  // The pod keeps its phase meanwhile, which is Pending if the kubelet never saw it run.
  await_writes(it, *victim,
               {{"a kill in a pod that has not yet failed",
                 [](const Pod& pod) {
                   return !pod.has_finished() &&
                          field(container_status(pod), "/state/terminated/reason") == "OOMKilled";
                 }},
                {"the failure", &Pod::has_finished}});
  await_recovery(it, job);
}

void sidecar_of_a_pending_pod_is_resized(Scenario& it) {
  const Workload web{
      .replicas = 1,
      .containers = {{"10m/20Mi"}},
      .annotations = {{fmt::format("{}.proxy", sandbox::usage_annotation), needed_usage}},
      .spec = R"("initContainers": [{"name": "proxy", "restartPolicy": "Always",
          "resources": {"requests": {"cpu": "10m", "memory": "50Mi"}, "limits": {"memory": "50Mi"}},
          "startupProbe": {"exec": {"command": ["/load", "--probe"]}, "initialDelaySeconds": 5,
                           "periodSeconds": 2, "timeoutSeconds": 60}}])"};
  launch(it, web);
  const auto pod = await_pod(it, "the sidecar has been killed twice", [](const Pod& version) {
    auto status = container_status(version, "proxy");
    return status["restartCount"] >= 1 && field(status, "/state/terminated/reason") == "OOMKilled";
  });
  expect(pod->phase == kube::PodPhase::pending, "the pod is not Pending");

  it.autoscale(web, sizing_memory("InPlaceOrRecreate", R"("containerName": "proxy")"));
  await_room_for(it, web, "105Mi", "proxy");
  await_limits(it, web, "/");
  it.expect_kept(web, {pod});
}

}  // namespace

void add_oom_kill_cases(Suite& core, Suite& rest) {
  for (const std::string mode : {"InPlaceOrRecreate", "InPlace"}) {
    core.add(
        "AContainerInBackOffRecoversIn" + mode,
        [mode](Scenario& it) { container_in_back_off_recovers(it, mode); }, with_resizes);
  }
  core.add_alone(
      "FourReplicasThatAreKilledGetOneRaise",
      [](Scenario& it) { running_containers_recover(it, "InPlaceOrRecreate", 4); }, with_resizes);
  rest.add("TheOnlyReplicaRecoversWithoutMinReplicas", only_replica_recovers_by_default,
           with_resizes);
  rest.add("RaisingTheCapEndsABackOff", raising_the_cap_ends_a_back_off);
  rest.add("ARunningContainerThatIsKilledIsReplaced",
           [](Scenario& it) { running_containers_recover(it, "Recreate", 1); });
  rest.add("AContainerKilledAtStartRecovers", container_killed_at_start_recovers);
  rest.add("TheNextPodOfAJobGetsMore", next_pod_of_a_job_gets_more);
  rest.add("TheSidecarOfAPendingPodIsResized", sidecar_of_a_pending_pod_is_resized, with_resizes);
}

}  // namespace plumb::e2e
