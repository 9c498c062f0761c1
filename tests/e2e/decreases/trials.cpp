#include <csignal>

#include "tests/e2e/decreases/cases.hpp"
#include "tests/e2e/harm/cases.hpp"

namespace plumb::e2e {
namespace {

std::ptrdiff_t count_lowered(const Pods& pods) {
  return std::ranges::count_if(
      pods, [](const PodPtr& pod) { return pod->is_live() && is_lowered(*pod); });
}

void expect_at_most_one_lowered(const Scenario& it) {
  for (const auto& pods : it.history())
    expect(count_lowered(pods) <= 1, "{} pods had a smaller size at once", count_lowered(pods));
}

PodPtr await_trial_pod(const Scenario& it, const Workload& web) {
  PodPtr found;
  wait_until("a pod runs with a smaller size", [&] {
    for (const auto& pod : it.pods(web)) {
      if (pod->is_ready() && requests_of(*pod) != size_from(large)) found = pod;
    }
    return found != nullptr;
  });
  return found;
}

void trial_passes(const Scenario& it, const std::string& mode) {
  const auto web = oversized(5);
  it.deploy(web);
  autoscale_after_a_week(it, web, {mode});
  await_trial_pod(it, web);
  await_hold(it, {"AwaitingTrial"});
  await_note(it, "Trial", "30m");
  expect_at_most_one_lowered(it);
  it.admin().patch(it.path(kinds::vpa),
                   members(R"("metadata": {"annotations": {"plumb.vpa/trial-duration": "3s"}})"));
  it.await_pods(web, "has a smaller size", is_lowered);
  await_vpa_event(it, "TrialPassed", "other pods");
  it.await_control_loop();
  expect_equal("updates", it.evictions().size() + it.attempts("pods/resize").size(), 5);
}

void trial_is_rolled_back(const Scenario& it, const std::string& mode) {
  auto web = oversized(5);
  it.deploy(web);
  autoscale_after_a_week(it, web, {mode});
  const auto pod = await_trial_pod(it, web);
  const auto killed = sandbox::now();
  it.kill_after(*pod, 1s);
  wait_until("no pod has a smaller size", [&] { return count_lowered(it.pods(web)) == 0; });
  fmt::print("{}: rolled back in {:.1f} s\n", it.ns(), to_seconds(sandbox::now() - killed));
  it.await_condition("DecreaseRolledBack", {"OomKill", pod->meta.key.name.str()});
  await_vpa_event(it, "DecreaseRolledBack", "floor");
  scale_to(it, web, 6);
  it.await_control_loop();
  it.await_requests(web, large);
  expect_at_most_one_lowered(it);
  expect(it.stage().replicas.front().metric("plumb_decreases_rolled_back_total") +
                 it.stage().replicas.back().metric("plumb_decreases_rolled_back_total") >
             0,
         "the metric has not counted it");
}

PodPtr start_trial_in_initial(const Scenario& it, Workload& web, const std::string& duration) {
  it.deploy(web);
  autoscale_after_a_week(it, web, with_trials_of(duration, "Initial"));
  await_note(it, "Trial", "");
  it.await_webhook_cache();
  scale_to(it, web, web.replicas + 1);
  return await_trial_pod(it, web);
}

void trial_passes_in_initial(Scenario& it) {
  auto web = oversized(2);
  start_trial_in_initial(it, web, "3s");
  const Tenant tenant{it};
  wait_until("the smaller size is stored as proven",
             [&] { return field(tenant.explain(), "/provenSize/first/requests/cpu") == "587m"; });
  it.await_control_loop();
  scale_to(it, web, 5);
  const auto pods = it.await_pods(web, "exists", [](const Pod&) { return true; });
  expect_equal("pods with the smaller size", count_lowered(pods), 3);
}

void rollback_in_initial_names_the_pod(Scenario& it) {
  auto web = oversized(2);
  const auto pod = start_trial_in_initial(it, web, "30m");
  scale_to(it, web, 6);
  it.await_pods(web, "exists", [](const Pod&) { return true; });
  it.kill_after(*pod, 1s);
  it.await_condition("DecreaseRolledBack", {"Delete the pod " + pod->meta.key.name.str()});
  it.await_webhook_cache();
  it.admin().remove(kinds::pod.path(pod->meta.key));
  it.await_requests(web, large);
  expect_at_most_one_lowered(it);
  expect_equal("attempts to evict", it.attempts("pods/eviction").size(), 0);
}

void no_decrease_starts_without_a_checkpoint(Scenario& it) {
  const auto web = oversized();
  const auto before = it.deploy(web);
  bound_by_quota(it, "count/verticalpodautoscalercheckpoints.autoscaling.k8s.io", "0");
  it.autoscale(web, {.annotations = {{"plumb.vpa/min-history", "0s"}}});
  it.await_condition("DecreasesPaused", {"CheckpointNotSaved", "quota"});
  it.await_control_loop();
  it.expect_untouched(web, before);
}

void history_from_prometheus_is_tried_too(Scenario& it) {
  const Prometheus prometheus{it.cluster().scratch, "# EOF\n"};
  const auto web = oversized();
  it.deploy(web);
  const ReplicaOptions options{.flags = {{"leader-elect", "false"},
                                         {"storage", "prometheus"},
                                         {"prometheus-address", prometheus.url()},
                                         {"min-history", "0s"},
                                         {"confidence-interval-cpu", "10s"}},
                               .waits_to_decrease = true};
  const auto& first = start_afresh(it, options);
  it.autoscale(web, {});
  const auto pod = await_trial_pod(it, web);
  await_note(it, "Trial", pod->meta.key.name.view());
  first.process().signal(SIGKILL);
  it.start(options);
  it.kill_after(*pod, 1s);
  it.await_condition("DecreaseRolledBack", {"OomKill"});
  it.await_requests(web, large);
}

}  // namespace

void add_trial_cases(Suite& suite) {
  for (const std::string mode : {"Recreate", "InPlaceOrRecreate"}) {
    suite.add(
        "ATrialPassesIn" + mode, [mode](Scenario& it) { trial_passes(it, mode); },
        versions_for(mode));
    suite.add(
        "ATrialIsRolledBackIn" + mode, [mode](Scenario& it) { trial_is_rolled_back(it, mode); },
        versions_for(mode));
  }
  suite.add("ATrialPassesInInitial", trial_passes_in_initial);
  // This is the third trial to fail, after which none starts.
  suite.add_alone("ARollbackInInitialNamesThePodToDelete", rollback_in_initial_names_the_pod);
  suite.add("NoDecreaseStartsWhileNoCheckpointCanBeSaved", no_decrease_starts_without_a_checkpoint);
}

void add_prometheus_trial_case(Suite& suite) {
  suite.add("ATrialOutlivesItsLeaderWithHistoryFromPrometheus",
            history_from_prometheus_is_tried_too);
}

}  // namespace plumb::e2e
