#include "tests/e2e/harm/cases.hpp"
#include "tests/e2e/inspection/inspection.hpp"
#include "tests/e2e/node/node.hpp"
#include "tests/e2e/node/steps.hpp"

namespace plumb::e2e {
namespace {

void start_trial(const Scenario& it, const Workload& web,
                 const std::map<std::string, std::string>& annotations) {
  for (const auto& pod : launch_and_await(it, web)) {
    await_usage(it, pod, "20Mi", [](const kube::ResourceList& used) {
      return used.memory >= size_from("/20Mi").memory;
    });
  }
  auto autoscaler = sizing_memory("InPlaceOrRecreate", R"("minAllowed": {"memory": "64Mi"})");
  autoscaler.annotations = annotations;
  auto week = checkpoint_object("web", "first", 8, 2);
  week["status"]["memoryHistogram"]["bucketWeights"] = {{"2", 10000}};
  autoscale_from(it, web, autoscaler, week);
}

Workload start_trial(const Scenario& it, const std::string& duration) {
  auto web = limited_to("200Mi");
  web.replicas = 2;
  start_trial(it, web, {{"plumb.vpa/trial-duration", duration}});
  return web;
}

PodPtr await_trial_pod(const Scenario& it) {
  auto pod = await_pod(it, "a pod runs with 64Mi", [](const Pod& one) {
    return one.containers[0].current().limits.memory == size_from("/64Mi").memory;
  });
  // A kubelet shows a first limit in the status before the cgroup has it.
  wait_until(
      "its cgroup has 64Mi", [&] { return limits_in_cgroup(it, *pod, "first") == "/64Mi"; },
      node_patience);
  return pod;
}

void trial_reaches_the_cgroups(Scenario& it) {
  const auto web = start_trial(it, "15s");
  await_trial_pod(it);
  expect_equal("resizes during the trial", it.attempts("pods/resize").size(), 1);
  await_limits(it, web, "/64Mi");
  await_vpa_event(it, "TrialPassed", "64Mi");
  const auto undone = inspect_as_admin(it, {"undo", "web", "-n", it.ns().str()});
  expect(undone.status == 0, "plumb undo failed: {}", undone.err);
  for (const auto& pod : await_limits(it, web, "/200Mi"))
    expect_equal("restarts", pod->restarts, 0);
}

void trial_ends_with_a_kill(Scenario& it) {
  const auto web = start_trial(it, "30m");
  const auto tried = await_trial_pod(it);
  it.set_usage(web, "memory=100Mi");
  it.await_condition("DecreaseRolledBack", {"OomKill", tried->meta.key.name.str()});
  for (const auto& pod : await_room_for(it, web, "199Mi")) {
    expect(pod->meta.key == tried->meta.key || pod->restarts == 0, "the control has restarted");
  }
}

void first_limit_is_tried_and_taken_back(Scenario& it) {
  const Workload web{.replicas = 2, .containers = {{"10m/64Mi"}}, .usage = "memory=20Mi"};
  start_trial(it, web, {{"plumb.vpa/trial-duration", "30m"}, {"plumb.vpa/limits", "memory=1x"}});
  const auto tried = await_trial_pod(it);
  it.set_usage(web, "memory=100Mi");
  it.await_condition("DecreaseRolledBack", {"OomKill", tried->meta.key.name.str()});
  await_room_for(it, web, "1Gi");
}

void growing_pod_is_rescued(Scenario& it) {
  const auto web = limited_to("100Mi", "memory=60Mi");
  const auto pod = launch_and_await(it, web).front();
  auto autoscaler = sizing_memory("InPlace");
  autoscaler.annotations = {{"plumb.vpa/min-history", "24h"}};
  it.autoscale(web, autoscaler);
  const auto await_target_above = [&](const std::string& memory) {
    wait_until(
        "the target is above " + memory, [&] { return memory_target(it) > bytes_in(memory); },
        node_patience);
  };
  await_target_above("60Mi");
  it.set_usage(web, "memory=68Mi");
  await_target_above("85Mi");
  it.set_usage(web, "memory=91Mi");
  const auto rescued = await_limits(it, web, "/125Mi").front();
  await_vpa_event(it, "PodRescued", pod->meta.key.name.view());
  expect_equal("restarts", rescued->restarts, 0);
}

}  // namespace

void add_trial_cases(Suite& /*core*/, Suite& rest) {
  rest.add("ATrialPassesAndIsUndone", trial_reaches_the_cgroups, with_resizes_of_1_34);
  rest.add("ATrialIsRolledBackAfterAnOomKill", trial_ends_with_a_kill, with_resizes_of_1_34);
  rest.add("AFirstLimitIsTriedAndTakenBack", first_limit_is_tried_and_taken_back,
           with_resizes_of_1_34);
  rest.add("AGrowingPodIsRescuedBeforeItIsKilled", growing_pod_is_rescued, with_resizes_of_1_34);
}

}  // namespace plumb::e2e
