#include <algorithm>

#include "kube/api/encode.hpp"
#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

constexpr int flock_size = 6;

void install_flocks_and_a_broken_api(Stage& stage) {
  install_flocks(stage);
  add_api_service(stage.cluster.admin(), "broken.plumb.vpa", stage.dead_port.number());
}

void add_cases_for_kind(Suite& suite, const kube::Kind& kind) {
  const Workload three{.kind = &kind, .annotations = safe_to_evict};
  const Workload one{.kind = &kind, .replicas = 1, .annotations = safe_to_evict};
  suite.add(fmt::format("{}PodsAreEvicted", kind.name), [three](Scenario& it) {
    it.deploy(three);
    it.autoscale(three, {}, {{"200m"}});
    it.await_eviction();
  });
  suite.add(fmt::format("{}WithOnePodIsSparedUntilMinReplicasIsOne", kind.name),
            [one](Scenario& it) {
              const auto before = it.deploy(one);
              it.autoscale(one, {}, {{"200m"}});
              it.await_control_update();
              it.expect_untouched(one, before);

              it.admin().patch(it.path(kinds::vpa),
                               members(R"("spec": {"updatePolicy": {"minReplicas": 1}})"));
              it.await_eviction();
            });
}

void expect_half_stayed_ready(const Scenario& it) {
  const auto fewest = it.fewest_ready(flock_size);
  expect(fewest >= flock_size / 2, "only {} of {} pods stayed Ready", fewest, flock_size);
}

void daemon_set_keeps_to_the_budget(Scenario& it) {
  const Workload agents{.kind = &kinds::daemon_set, .replicas = flock_size, .ready_after = "1s"};
  it.deploy(agents);
  it.autoscale(agents, {}, {{"200m/200Mi"}});
  it.await_requests(agents, "200m/200Mi");
  expect_half_stayed_ready(it);
}

void custom_controller_keeps_to_the_budget(Scenario& it) {
  const Workload birds{.kind = &flock, .replicas = flock_size, .ready_after = "1s"};
  auto object = kube::new_object(flock, {.name = Name{birds.name}});
  object["spec"] = {{"replicas", flock_size}, {"selector", "app=" + birds.name}};
  const auto pod = pod_object(birds, it.create(flock, object));

  // The test is the controller.
  std::size_t created = 0;
  const auto tend_until_all_request = [&](std::string_view requests) {
    wait_until(fmt::format("the flock requests {}", requests), [&] {
      for (; created < flock_size + it.evictions().size(); ++created) it.create(kinds::pod, pod);
      return std::ranges::count_if(it.pods(birds), [&](const PodPtr& bird) {
               return bird->is_ready() && requests_of(*bird) == size_from(requests);
             }) == flock_size;
    });
  };
  tend_until_all_request("100m/100Mi");
  it.autoscale(birds, {}, {{"200m/200Mi"}});
  tend_until_all_request("200m/200Mi");
  expect_half_stayed_ready(it);
}

void any_ancestor_is_a_target(Scenario& it) {
  const Workload web;
  const Workload replica_set{.kind = &kinds::replica_set,
                             .name = it.deploy(web).front()->controller->name.str()};
  it.autoscale(replica_set, {}, {{"200m/200Mi"}});
  it.await_requests(web, "200m/200Mi");
}

}  // namespace

void add_target_cases(Suite& suite) {
  suite.cluster.nodes.count = flock_size;
  suite.prepare = install_flocks_and_a_broken_api;
  for (const auto* kind : kinds::workloads) {
    if (kind != &kinds::daemon_set) add_cases_for_kind(suite, *kind);
  }
  suite.add("ADaemonSetKeepsHalfItsPodsReady", daemon_set_keeps_to_the_budget);
  suite.add("ACustomControllerKeepsHalfItsPodsReady", custom_controller_keeps_to_the_budget);
  suite.add("TheReplicaSetOfADeploymentIsAValidTarget", any_ancestor_is_a_target);
}

}  // namespace plumb::e2e
