#include <csignal>

#include "tests/e2e/node/node.hpp"
#include "tests/e2e/node/steps.hpp"

// How often a kill raises the target.
namespace plumb::e2e {
namespace {

/// Returns once the recommender has had time to count whatever it is going to.
void await_three_intervals(const Replica& recommender) {
  const auto reads = [&] { return recommender.requests(&AuditEntry::is_usage_read).size(); };
  wait_until("three intervals have passed", [&, before = reads()] { return reads() > before + 3; });
}

/// Has the workload's one pod outgrow its limit, and returns the target once it runs again.
Amount outgrow_limit(const Scenario& it, const Workload& web, const std::string& memory,
                     const Replica& recommender) {
  it.await_recommendation();
  it.set_usage(web, "memory=" + memory);
  const auto pod = await_room_for(it, web, memory).front();
  await_usage(it, pod, memory, [&](const kube::ResourceList& used) {
    return kube::amount_in(used, Resource::memory) >= bytes_in(memory);
  });
  await_three_intervals(recommender);
  return memory_target(it);
}

void failovers_count_no_kill_again(Scenario& it) {
  const Prometheus prometheus{
      it.cluster().scratch,
      fmt::format("up 1 {}\n# EOF\n", sandbox::now().time_since_epoch() / 1s)};
  ReplicaOptions options{Command::recommender, small_pod_flags};
  options.flags.insert({{"recommender-name", it.ns().str()},
                        {"vpa-object-namespace", it.ns().str()},
                        {"storage", "prometheus"},
                        {"prometheus-address", prometheus.url()}});
  const auto* leader = &it.start(options);
  const auto web = limited_to("1Gi");
  launch_and_await(it, web);
  auto autoscaler = sizing_memory("InPlace");
  autoscaler.recommender = it.ns().str();
  it.autoscale(web, autoscaler);
  const auto target = outgrow_limit(it, web, "1050Mi", *leader);
  expect_equal("the target in MiB", (target.value + (1 << 19)) >> 20, 1483);

  for (int failover = 1; failover <= 5; ++failover) {
    leader->process().signal(SIGKILL);
    leader->process().wait();
    leader = &it.start(options);
    await_three_intervals(*leader);
    expect_equal(fmt::format("the target after failover {}", failover), memory_target(it).value,
                 target.value);
  }
  await_room_for(it, web, "1050Mi");
}

void second_vpa_counts_the_kill_at_its_size(Scenario& it) {
  const auto& plumb = it.stage().replicas.front();
  const auto web = limited_to("50Mi");
  launch_and_await(it, web);
  it.autoscale(web, sizing_memory("InPlace"));
  const auto target = outgrow_limit(it, web, "100Mi", plumb);

  auto second = autoscaler_object(web, sizing_memory("Off"));
  second["metadata"]["name"] = "second";
  it.create(kinds::vpa, second);
  it.await_recommendation("second");
  await_three_intervals(plumb);
  expect(memory_target(it, "second") <= target, "the second target is {} bytes, and the first {}",
         memory_target(it, "second").value, target.value);
  expect_equal("the first target", memory_target(it).value, target.value);
}

void raises_stop_after_five(Scenario& it) {
  // On a slow node a process may be measured before it is killed, and a sample resets the count.
  auto& metrics = it.cluster().metrics;
  metrics.set_down(true);
  const std::shared_ptr<void> outage{nullptr, [&](void*) { metrics.set_down(false); }};
  const auto web = limited_to("20Mi", "memory=500Mi");
  it.autoscale(web, sizing_memory("Recreate", R"("oomMinBumpUp": "1Mi")"));
  launch(it, web);
  wait_until(
      "the raises are limited",
      [&] { return condition_of(it.vpa(), "OomRaisesLimited") == "True"; }, node_patience);
  const auto target = memory_target(it);
  const auto pod = await_pod(it, "a pod is killed twice at the last size", [&](const Pod& version) {
    auto status = container_status(version);
    return kube::amount_in(version.containers[0].spec.limits, Resource::memory) == target &&
           status["restartCount"] >= 1 && field(status, "/state/terminated/reason") == "OOMKilled";
  });
  await_three_intervals(it.stage().replicas.front());
  expect_equal("the target", memory_target(it).value, target.value);
  expect_equal("evictions", it.evictions().size(), 5);
  const auto limit = it.cluster().nodes->cgroup(*pod, {}).value().limits.memory.value();
  expect(limit > bytes_in("100Mi") && limit <= target, "the cgroup has {} bytes", limit.value);
}

}  // namespace

void add_kill_count_cases(Suite& /*core*/, Suite& rest) {
  rest.add_alone("RaisesStopAfterFiveInARow", raises_stop_after_five);
  rest.add("ASecondVpaCountsAKillAtTheSizeThatItMet", second_vpa_counts_the_kill_at_its_size,
           with_resizes);
  rest.add_alone("FailoversWithoutCheckpointsCountNoKillAgain", failovers_count_no_kill_again,
                 with_resizes);
}

}  // namespace plumb::e2e
