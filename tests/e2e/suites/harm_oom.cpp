#include <algorithm>

#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

Workload limited_workload(std::string usage = {}) {
  return {.replicas = 2, .containers = {{"100m/1Gi", "/1Gi"}}, .usage = std::move(usage)};
}

void await_more_memory_than(const Scenario& it, const Workload& workload, std::string_view memory) {
  it.await_pods(workload, fmt::format("has more memory than {}", memory), [&](const Pod& pod) {
    return requests_of(pod).memory > size_from(memory).memory &&
           requests_of(pod).cpu == size_from("100m").cpu;
  });
}

/// How long after `since` the first request about `resource` reached the API server.
Duration first_attempt_after(const Scenario& it, std::string_view resource, Time since) {
  std::optional<Time> first;
  wait_until(fmt::format("there is a request about {}", resource), [&] {
    for (const auto& entry : it.attempts(resource)) {
      if (!first && entry.received > since) first = entry.received;
    }
    return first.has_value();
  });
  return first.value_or(since) - since;
}

void old_container_is_mended_at_once(const Scenario& it, const std::string& mode,
                                     std::string_view request) {
  const auto web = limited_workload();
  const auto victim = it.deploy(web).front();
  it.autoscale(web, {mode});
  wait_until("Plumb has seen the VPA",
             [&] { return !condition_of(it.vpa(), "RecommendationProvided").empty(); });

  const auto killed = sandbox::now();
  it.kill_after(*victim, 72h);
  const auto acted = first_attempt_after(it, request, killed);
  const auto raised = first_attempt_after(it, "verticalpodautoscalers/status", killed);
  fmt::print("From an OOM kill: {:.3f} s to the raised target, {:.3f} s to {}\n",
             to_seconds(raised), to_seconds(acted), request);
  expect(raised <= acted, "the pod was updated before the target was raised");
  expect_equal("the first pod updated", it.attempts(request).front().name,
               victim->meta.key.name.view());
  expect(recommended(it.vpa(), "target").memory > size_from("/1200Mi").memory,
         "the target is not raised");
}

void short_job_gets_more_next_time(Scenario& it) {
  auto job = limited_workload("memory=1100Mi");
  job.kind = &kinds::job;
  job.replicas = 1;
  job.spec = R"("restartPolicy": "Never")";
  it.autoscale(job, {"Initial"});
  it.create(kinds::job, workload_object(job));
  await_more_memory_than(it, job, "/1100Mi");
  expect(it.ever_had_pod(&Pod::has_finished), "no pod was killed");
}

void bumps_repeat_until_it_runs(const Scenario& it, const std::string& mode) {
  const auto web = limited_workload("memory=2Gi");
  it.autoscale(web, {mode});
  it.create(kinds::deployment, workload_object(web));
  await_more_memory_than(it, web, "/2Gi");
}

/// Its pods are killed before they are Ready, so its owner makes only the first.
Workload unready_workload() {
  auto web = limited_workload("memory=1100Mi");
  web.ready_after = "1m";
  return web;
}

void await_mended_pod(const Scenario& it) {
  wait_until("a pod of the greedy template has more memory", [&] {
    return it.ever_had_pod([](const Pod& pod) {
      return pod.ready_after > 0s && requests_of(pod).memory > size_from("/1100Mi").memory;
    });
  });
}

void first_pod_of_a_stateful_set_is_mended(Scenario& it) {
  auto web = unready_workload();
  web.kind = &kinds::stateful_set;
  it.autoscale(web, {});
  it.create(kinds::stateful_set, workload_object(web));
  await_mended_pod(it);
}

void first_pod_of_a_rollout_is_mended(Scenario& it) {
  const auto web = limited_workload();
  it.deploy(web);
  it.autoscale(web, {});
  it.admin().patch(it.path(kinds::deployment),
                   {{"spec", {{"template", pod_template(unready_workload())}}}});
  await_mended_pod(it);
}

void bumps_end_at_a_named_cap(Scenario& it) {
  const auto web = limited_workload("memory=2Gi");
  it.autoscale(web, {"InPlaceOrRecreate", R"("maxAllowed": {"memory": "1500Mi"})"});
  it.create(kinds::deployment, workload_object(web));
  wait_until("both pods are at the cap", [&] {
    return std::ranges::count_if(it.pods(web), [](const PodPtr& pod) {
             return requests_of(*pod) == size_from("100m/1500Mi");
           }) == 2;
  });
  await_hold(it, {"MemoryCapReached", "first", "maxAllowed"});
}

}  // namespace

/// `plumb run` against OOM kills, with no usage at all. Its intervals are an hour long, so a case
/// fails if Plumb waits for one.
PLUMB_SUITE(oom_suite) {
  Suite suite{.name = "Oom",
              .prepare = [](Stage& stage) { stage.cluster.metrics.set_down(true); },
              .replicas = {{.flags = {{"recommender-interval", "1h"}, {"updater-interval", "1h"}},
                            .default_timing = true}}};
  suite.add(
      "AnOldContainerIsResizedAtOnce",
      [](Scenario& it) { old_container_is_mended_at_once(it, "InPlaceOrRecreate", "pods/resize"); },
      with_resizes);
  suite.add("AnOldContainerIsReplacedAtOnce",
            [](Scenario& it) { old_container_is_mended_at_once(it, "Recreate", "pods/eviction"); });
  suite.add("AJobThatLivesForSecondsGetsMoreNextTime", short_job_gets_more_next_time);
  for (const std::string mode : {"Recreate", "InPlaceOrRecreate"}) {
    suite.add(
        "BumpsRepeatUntilThePodRunsIn" + mode,
        [mode](Scenario& it) { bumps_repeat_until_it_runs(it, mode); }, versions_for(mode));
  }
  suite.add("TheFirstPodOfAStatefulSetIsMendedThoughAlone", first_pod_of_a_stateful_set_is_mended);
  suite.add("TheFirstPodOfARolloutIsMendedThoughAlone", first_pod_of_a_rollout_is_mended);
  suite.add("BumpsEndAtACapThatIsNamed", bumps_end_at_a_named_cap);
  return suite;
}

}  // namespace plumb::e2e
