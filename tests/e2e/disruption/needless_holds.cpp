#include "tests/e2e/disruption/disruption.hpp"
#include "tests/e2e/disruption/steps.hpp"

// Lone pods and OOM victims, which a hold would only harm.
namespace plumb::e2e {
namespace {

/// Far less than the 5 minutes after which any deferred resize gives way.
constexpr Duration at_once = 30s;

/// A pod that uses more than its limit is killed before it is Ready.
Workload with_a_gibibyte(int replicas, std::string spec = {}) {
  return {.replicas = replicas,
          .containers = {{"100m/1Gi", "/1Gi"}},
          .ready_after = "1s",
          .spec = std::move(spec)};
}

void make_crash_loop(const Scenario& it, const Pod& pod) {
  it.set_usage(pod, "memory=1100Mi");
  wait_until("the pod is down after an OOM kill", [&] {
    const auto seen = it.cluster().pods.find(pod.meta.key);
    return seen->was_oom_killed() && !seen->is_ready();
  });
}

void lone_victim_is_resized(const Scenario& it, OnResize on_resize) {
  const auto web = with_a_gibibyte(1);
  const auto victim = deploy_with(it, web, "", on_resize).front();
  make_crash_loop(it, *victim);
  it.autoscale(web, {"InPlaceOrRecreate"});
  wait_until("the pod is resized", [&] { return !it.attempts("pods/resize").empty(); }, at_once);
  it.await_pods(web, "has more than it uses", [](const Pod& pod) {
    return requests_of(pod).memory > size_from("/1100Mi").memory;
  });
}

void lone_pod_is_resized_unless_it_restarts(Scenario& it) {
  const Workload web{.replicas = 1};
  const auto restarting = it.neighbour("restarting");
  deploy_with(restarting, web, "", OnResize::restart);
  advise_growth(restarting, web, "InPlaceOrRecreate");
  const auto before = it.deploy(web);
  advise_growth(it, web, "InPlaceOrRecreate");
  wait_until("the pod is resized", [&] { return !it.attempts("pods/resize").empty(); }, at_once);
  it.await_requests(web, advised_size);
  it.expect_kept(web, before);
  expect_held(restarting, {"TooFewReplicas"});
}

/// Two pods fill their node. Returns the one that is being killed, once its resize is deferred.
PodPtr defer_a_victim(const Scenario& it, const Workload& web, const Pods& pods) {
  make_crash_loop(it, *pods.front());
  // The other pod is within the bounds, and so not due.
  it.autoscale(web, {.mode = "InPlaceOrRecreate", .recommender = "nobody"},
               {{.target = "100m/1400Mi", .lower_bound = "100m/1Gi"}});
  wait_until("the resize is deferred", [&] {
    return it.ever_had_pod(
        [](const Pod& pod) { return pod.resize == kube::ResizeState::deferred; });
  });
  return pods.front();
}

void expect_moved_at_once(const Scenario& it, const Workload& web, const Pod& victim) {
  wait_until("the victim is evicted", [&] { return !it.evictions().empty(); }, at_once);
  it.await_pods(web, "is not the victim", [&](const Pod& pod) {
    return pod.meta.uid != victim.meta.uid &&
           requests_of(pod) == size_from(pod.node == victim.node ? "100m/1Gi" : "100m/1400Mi");
  });
  expect_equal("evictions", it.evictions().size(), 1);
}

void deferred_victim_moves_once_there_is_room(Scenario& it) {
  add_pool_node(it, "2Gi");
  const auto web = with_a_gibibyte(2, in_own_pool(it));
  const auto victim = defer_a_victim(it, web, it.deploy(web));
  it.await_condition("UpdateHeld");
  expect_equal("evictions while no node has room", it.evictions().size(), 0);
  add_pool_node(it, "8Gi");
  expect_moved_at_once(it, web, *victim);
}

void deferred_victim_moves_once_its_budget_allows(Scenario& it) {
  add_pool_node(it, "2Gi");
  const auto web = with_a_gibibyte(2, in_own_pool(it));
  const auto pods = it.deploy(web);
  add_pool_node(it, "8Gi");
  allow_unavailable(it, web, 0);
  const auto victim = defer_a_victim(it, web, pods);
  wait_until(
      "an eviction is tried", [&] { return !it.attempts("pods/eviction").empty(); }, at_once);
  it.await_condition("UpdateHeld", {"PodDisruptionBudget", "guardian"});
  allow_unavailable(it, web, 1);
  expect_moved_at_once(it, web, *victim);
}

}  // namespace

void add_needless_hold_cases(Suite& suite) {
  suite.add(
      "ALoneOomVictimIsResized",
      [](Scenario& it) { lone_victim_is_resized(it, OnResize::keep_running); }, with_resizes);
  suite.add(
      "ALoneOomVictimIsResizedThoughItRestarts",
      [](Scenario& it) { lone_victim_is_resized(it, OnResize::restart); }, with_resizes);
  suite.add("ALonePodIsResizedUnlessItRestarts", lone_pod_is_resized_unless_it_restarts,
            with_resizes);
  suite.add("ADeferredOomVictimMovesOnceThereIsRoom", deferred_victim_moves_once_there_is_room,
            with_resizes);
  suite.add("ADeferredOomVictimMovesOnceItsBudgetAllows",
            deferred_victim_moves_once_its_budget_allows, with_resizes);
}

}  // namespace plumb::e2e
