#include "tests/e2e/hpa/cases.hpp"

namespace plumb::e2e {
namespace {

const Workload idle{.replicas = 2, .containers = {{"1/1Gi", "2"}}, .usage = demand_of("200m")};

const Document average_of_900m = members(R"("type": "Resource", "resource": {"name": "cpu",
    "target": {"type": "AverageValue", "averageValue": "900m"}})");

void idle_workload_is_lowered(const Scenario& it, const std::string& mode) {
  auto autoscaler = cpu_in_place;
  autoscaler.mode = mode;
  run_with_hpa(it, idle, hpa_object(idle, utilization(50)), autoscaler);
  await_size(it, idle, {"200m/1Gi", "2"});
  it.await_condition("SizedForHpa", {"CpuUtilization", "HorizontalPodAutoscaler web", "200m"});
  expect_hpa_at_rest(it, idle, 50);
  expect(std::ranges::all_of(
             it.history(),
             [](const Pods& pods) { return std::ranges::count_if(pods, &Pod::is_live) <= 2; }),
         "the workload left minReplicas");
  expect_equal("HpaConflict", condition_of(it.vpa(), "HpaConflict"), "");
}

void workload_at_max_replicas_grows(Scenario& it) {
  const Workload stuck{.replicas = 4, .containers = {{"500m/1Gi"}}, .usage = demand_of("2")};
  run_with_hpa(it, stuck, hpa_object(stuck, utilization(50), 4));
  await_size(it, stuck, {"1250m/1Gi"});
  expect_hpa_at_rest(it, stuck, 40);
}

void sizes_follow_the_hpa(Scenario& it) {
  const Workload web{.replicas = 2, .containers = {{"2/1Gi"}}, .usage = demand_of("1")};
  run_with_hpa(it, web, hpa_object(web, utilization(50)));
  await_size(it, web, {"1/1Gi"});
  it.admin().patch(it.path(kinds::hpa), {{"spec", {{"minReplicas", 1}}}});
  wait_until("each pod requests 2 CPUs", [&] {
    return std::ranges::all_of(
        it.pods(web), [](const PodPtr& pod) { return requests_of(*pod) == size_from("2/1Gi"); });
  });
  it.admin().remove(it.path(kinds::hpa));
  wait_until("the pods have the recommendation, and the condition is gone", [&] {
    const auto vpa = it.vpa();
    return condition_of(vpa, "SizedForHpa").empty() &&
           requests_of(*it.pods(web).front()).cpu < size_from("1500m").cpu;
  });
}

void sidecar_counts(Scenario& it) {
  auto web = idle;
  web.spec = with_sidecar("100m", "100Mi");
  run_with_hpa(it, web, hpa_object(web, utilization(50)));
  // Both containers use 200m in all.
  await_size(it, web, {"300m/1Gi", "2"});
  expect_hpa_at_rest(it, web, 50);
}

void throttled_pods_still_scale_out(Scenario& it) {
  const Workload web{
      .replicas = 2,
      .containers = {{"1/1Gi", "1"}},
      .usage = "cpu=40m,memory=500Mi",
      .annotations = {{fmt::format("{}.proxy", sandbox::usage_annotation), "cpu=10m,memory=50Mi"}},
      .spec = with_sidecar("100m", "100Mi")};
  it.deploy(web);
  it.create(kinds::hpa, hpa_object(web, utilization(50)));
  it.autoscale(web, cpu_in_place);
  const auto pods = it.await_pods(web, "has a CPU limit under 200m", [](const Pod& pod) {
    return pod.find(Name{"first"})->current().limits.cpu < size_from("200m").cpu;
  });
  for (const auto& pod : pods) it.set_usage(*pod, "cpu=2,memory=500Mi");
  wait_until("the HPA scales out", [&] { return replicas_of(it, web) > 2; });
}

/// It says that all pods together have used about 100m for the last two days.
Document checkpoint_with_steady_demand(const Workload& workload) {
  auto checkpoint = checkpoint_object(workload.name, "first");
  const auto& status = checkpoint["status"];
  const auto last = (sandbox::now() - 1h).time_since_epoch();
  const auto steady = Document::array({Document::array({last / 1s, 100})});
  const Document evidence{
      {"watched", 48h / 1ms}, {"first", (last - 48h) / 1s}, {"last", last / 1s}, {"peaks", steady}};
  auto histogram = status["cpuHistogram"];
  histogram["bucketWeights"] = {{"8", 10000}};
  histogram["totalWeight"] = 2000;
  const Document demand{
      {"container", ""}, {"histogram", histogram}, {"evidence", evidence}, {"p10s", steady}};
  const Document annotation{{"version", 1},
                            {"lastUpdateTime", status["lastUpdateTime"]},
                            {"totalSamplesCount", status["totalSamplesCount"]},
                            {"evidence", evidence},
                            {"demand", Document::array({demand})}};
  checkpoint["metadata"]["annotations"]["plumb.vpa/decreases"] = annotation.dump();
  return checkpoint;
}

void pods_without_traffic_scale_in(Scenario& it) {
  const Workload web{.replicas = 2, .containers = {{"1/1Gi"}}, .usage = "cpu=50m,memory=500Mi"};
  it.deploy(web);
  it.create(kinds::hpa, hpa_object(web, utilization(50)));
  autoscale_from(it, web, cpu_in_place, checkpoint_with_steady_demand(web));
  await_size(it, web, {"150m/1Gi"});
  it.admin().patch(it.path(kinds::deployment), {{"spec", {{"replicas", 4}}}});
  wait_until("the HPA is back at minReplicas", [&] { return replicas_of(it, web) == 2; });
}

void average_value_keeps_the_limit(const Scenario& it, const std::string& mode) {
  auto autoscaler = cpu_in_place;
  autoscaler.annotations["plumb.vpa/hpa"] = mode;
  run_with_hpa(it, idle, hpa_object(idle, average_of_900m), autoscaler);
  await_size(it, idle, {"126m/1Gi", "1350m"});
  it.set_usage(idle, demand_of("2500m"));
  wait_until("the HPA scales out", [&] { return replicas_of(it, idle) > 2; });
}

void limit_is_restored_for_a_new_hpa(const Scenario& it, const std::string& mode) {
  auto autoscaler = cpu_in_place;
  autoscaler.mode = mode;
  // With a shared demand, an eviction would double the other pod's usage.
  auto steady = idle;
  steady.usage = "cpu=100m,memory=500Mi";
  it.deploy(steady);
  it.autoscale(idle, autoscaler);
  await_size(it, idle, {"126m/1Gi", "252m"});
  it.create(kinds::hpa, hpa_object(idle, average_of_900m));
  await_size(it, idle, {"126m/1Gi", "1350m"});
  it.await_condition("SizedForHpa", {"AverageValue", "1350m"});
}

void memory_waits_for_an_oom_kill(Scenario& it) {
  const Workload web{
      .replicas = 2, .containers = {{"100m/1000Mi", "/1000Mi"}}, .usage = steady_usage};
  run_with_hpa(it, web, hpa_object(web, utilization(70, "memory"), 2), {"InPlaceOrRecreate"});
  const auto pods = await_size(it, web, {"587m/1000Mi", "/1000Mi"});
  it.await_condition("SizedForHpa", {"MemoryUtilization", "except after an OOM kill"});
  it.kill_after(*pods.front(), 1h);
  await_size(it, web, {"587m/1200Mi", "/1200Mi"});
}

void no_cpu_request_is_reported(Scenario& it) {
  const Workload web{.replicas = 2, .containers = {{"/100Mi"}}, .usage = steady_usage};
  run_with_hpa(it, web, hpa_object(web, utilization(50)), {"Recreate"});
  await_size(it, web, {"/628694953"});
  it.await_condition("SizedForHpa", {"NoCpuRequest", "container first has no CPU request"});
}

void hpa_on_an_owner_is_found(Scenario& it) {
  const auto pods = deploy_then_load(it, idle);
  auto hpa = hpa_object(idle, utilization(50));
  const auto scaled_object = members(R"("apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject",
      "metadata": {"name": "queue", "uid": "1"})");
  it.create(kinds::hpa, owned_by(hpa, scaled_object));
  const Workload replica_set{.kind = &kinds::replica_set,
                             .name = pods.front()->controller.value().name.str()};
  it.autoscale(replica_set, cpu_in_place);
  await_size(it, idle, {"200m/1Gi", "2"});
  it.await_condition("SizedForHpa", {"web of the ScaledObject queue"}, replica_set.name);
}

void other_modes_report_a_conflict(Scenario& it) {
  auto autoscaler = Autoscaler{"Initial"};
  autoscaler.annotations["plumb.vpa/hpa"] = "Ignore";
  const Workload web{.replicas = 2, .containers = {{"1/1Gi"}}, .usage = steady_usage};
  run_with_hpa(it, web, hpa_object(web, utilization(50)), autoscaler);
  it.await_condition("HpaConflict", {"SameResource", "web", "cpu"});
  it.await_target(steady_target);
  it.admin().patch(it.path(kinds::vpa),
                   members(R"("metadata": {"annotations": {"plumb.vpa/hpa": "Yield"}})"));
  it.await_condition("HpaConflict", {"LeftToHpa"});
  it.await_target("/628694953");
  expect_equal("SizedForHpa", condition_of(it.vpa(), "SizedForHpa"), "");
}

}  // namespace

void add_hpa_rule_cases(Suite& suite) {
  for (const std::string mode : {"InPlaceOrRecreate", "Recreate"}) {
    suite.add("AnIdleWorkloadIsLoweredAndStaysAtMinReplicasIn" + mode,
              [=](Scenario& it) { idle_workload_is_lowered(it, mode); });
    suite.add("ALimitIsRestoredForANewAverageValueIn" + mode,
              [=](Scenario& it) { limit_is_restored_for_a_new_hpa(it, mode); });
  }
  for (const std::string mode : {"Fit", "Yield", "Ignore"}) {
    suite.add("AnAverageValueCanStillScaleOutUnder" + mode,
              [=](Scenario& it) { average_value_keeps_the_limit(it, mode); });
  }
  suite.add("AWorkloadAtMaxReplicasGetsLargerPods", workload_at_max_replicas_grows);
  suite.add("SizesFollowAChangedAndADeletedHpa", sizes_follow_the_hpa);
  suite.add("ANativeSidecarCountsInThePodsSum", sidecar_counts);
  suite.add("ThrottledPodsBesideASidecarStillScaleOut", throttled_pods_still_scale_out);
  suite.add("PodsThatUseCpuWithoutTrafficScaleIn", pods_without_traffic_scale_in);
  suite.add("MemoryIsLeftAloneUntilAnOomKill", memory_waits_for_an_oom_kill);
  suite.add("CpuWithoutARequestIsLeftAlone", no_cpu_request_is_reported);
  suite.add("KedasHpaOnAnOwnerOfTheTargetIsFound", hpa_on_an_owner_is_found);
  suite.add("YieldAndIgnoreReportAConflict", other_modes_report_a_conflict);
}

}  // namespace plumb::e2e
