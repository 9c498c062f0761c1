#include "kube/api/namespace.hpp"
#include "tests/e2e/decreases/cases.hpp"

namespace plumb::e2e {
namespace {

bool is_primary(const Pod& pod) { return pod.meta.key.name == "web-0"; }

void busy_primary_keeps_its_size(const Scenario& it, const std::string& mode) {
  const auto web = oversized(4, kinds::stateful_set);
  for (const auto& pod : it.deploy(web)) {
    if (is_primary(*pod)) it.set_usage(*pod, "cpu=1700m,memory=3Gi");
  }
  it.await_control_loop();
  autoscale_after_a_week(it, web, with_trials_of("3s", mode));
  const auto followers_have_shrunk = [](const Pod& pod) {
    return is_primary(pod) || requests_of(pod).cpu < size_from("600m").cpu;
  };
  it.await_pods(web, "has shrunk, if it is a follower", followers_have_shrunk);
  it.await_control_loop();
  it.admin().remove(it.path(kinds::pod, "web-0"));
  it.await_control_loop();
  it.await_pods(web, "is back", followers_have_shrunk);
  expect(!it.ever_had_pod([](const Pod& pod) {
    const auto& size = pod.containers[0].spec;
    return size.limits.memory < size_from("/3614Mi").memory ||
           (is_primary(pod) &&
            (size.requests.cpu < size_from("1700m").cpu || size.limits.cpu < size_from("2").cpu));
  }),
         "a pod had less than the primary needs");
}

void limit_keeps_room_for_the_highest_bucket(Scenario& it) {
  auto web = oversized();
  web.containers = {{"2/3584Mi", "/4Gi"}};
  it.deploy(web);
  auto checkpoint = checkpoint_object("web", "first", 8, 3);
  // One peak in a hundred was between 2.09 GB and 2.21 GB.
  checkpoint["status"]["memoryHistogram"]["bucketWeights"]["50"] = 100;
  autoscale_from(it, web, with_trials_of("0s", "Recreate"), checkpoint);
  for (const auto& pod : it.await_requests(web, steady_target)) {
    const auto limits = pod->containers[0].spec.limits;
    expect(limits.memory > size_from("/2590M").memory && limits.memory < size_from("/2610M").memory,
           "the limits are {}", describe(limits));
  }
}

void increase_in_the_template_wins(const Scenario& it, bool is_paused) {
  const Workload web{.containers = {{"2/2Gi"}}, .usage = steady_usage};
  it.deploy(web);
  autoscale_after_a_week(it, web, with_trials_of("0s", "Recreate"));
  it.await_requests(web, steady_target);
  if (is_paused) {
    Document change;
    change["metadata"]["annotations"][kube::pause_keys.paused] = "true";
    it.admin().patch(kinds::name_space.path({.name = it.ns()}, ""), change);
  }
  auto raised = web;
  raised.containers = {{"2/4Gi"}};
  it.admin().patch(it.path(kinds::deployment), {{"spec", workload_object(raised)["spec"]}});
  const auto pods = it.await_requests(web, "587m/4Gi");
  it.await_control_loop();
  expect_equal("evictions", it.evictions().size(), 3);
}

void cap_does_not_wait(Scenario& it) {
  const auto web = oversized();
  it.deploy(web);
  it.autoscale(web, {.policy = R"("maxAllowed": {"cpu": "1"})"});
  it.await_requests(web, "1/4Gi");
}

void rescue_passes_a_deferred_resize(Scenario& it) {
  add_pool_node(it, "16Gi");
  it.deploy({.name = "filler", .replicas = 1, .containers = {{"13500m"}}, .spec = in_own_pool(it)});
  const Workload web{.replicas = 1,
                     .containers = {{"100m/400Mi", "/400Mi"}},
                     .usage = "cpu=3,memory=250Mi",
                     .spec = in_own_pool(it)};
  const auto before = it.deploy(web);
  it.autoscale(web, {"InPlaceOrRecreate"});
  it.await_pods(web, "waits for more CPU",
                [](const Pod& pod) { return pod.resize == kube::ResizeState::deferred; });
  it.await_control_loop();
  it.set_usage(web, "cpu=3,memory=370Mi");
  it.await_pods(web, "has more memory", [](const Pod& pod) {
    return pod.containers[0].current().limits.memory >= size_from("/500Mi").memory;
  });
  it.expect_kept(web, before);
}

}  // namespace

void add_floor_cases(Suite& suite) {
  for (const std::string mode : {"Recreate", "InPlaceOrRecreate"}) {
    suite.add(
        "ABusyPrimaryKeepsItsSizeIn" + mode,
        [mode](Scenario& it) { busy_primary_keeps_its_size(it, mode); }, versions_for(mode));
  }
  suite.add("ALimitKeepsRoomForTheHighestBucket", limit_keeps_room_for_the_highest_bucket);
  suite.add("AnIncreaseInTheTemplateWins",
            [](Scenario& it) { increase_in_the_template_wins(it, false); });
  suite.add("AnIncreaseInTheTemplateWinsInAPausedNamespace",
            [](Scenario& it) { increase_in_the_template_wins(it, true); });
  suite.add("ARescueDoesNotWaitForCpuThatTheNodeLacks", rescue_passes_a_deferred_resize,
            with_resizes);
  suite.add("MaxAllowedDoesNotWait", cap_does_not_wait);
}

}  // namespace plumb::e2e
