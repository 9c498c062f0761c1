#include "kube/api/encode.hpp"
#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

/// Whatever the usage, the CPU target is `cpu`.
Autoscaler pinned_at(std::string_view cpu) {
  return {.policy = fmt::format(R"("controlledResources": ["cpu"], "minAllowed": {{"cpu": "{0}"}},
                                   "maxAllowed": {{"cpu": "{0}"}})",
                                cpu)};
}

/// Deploys two workloads of one kind under a Flock named `web`, whose `scale` selects the first.
std::array<Workload, 2> deploy_under_flock(const Scenario& it, const kube::Kind& kind) {
  auto object = kube::new_object(flock, {.name = Name{"web"}});
  object["spec"] = {{"replicas", 2}, {"selector", "app=blue"}};
  const auto owner = it.create(flock, object);
  const auto deploy = [&](std::string name) {
    Workload workload{.kind = &kind, .name = std::move(name), .replicas = 2, .usage = steady_usage};
    it.create(kind, owned_by(workload_object(workload), owner));
    it.await_requests(workload, "100m/100Mi");
    return workload;
  };
  return {deploy("blue"), deploy("green")};
}

void one_of_several_vpas_controls(Scenario& it) {
  const Workload web{.usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, pinned_at("200m"));
  auto rival = autoscaler_object(web, pinned_at("300m"));
  rival["metadata"]["name"] = "web-rival";
  it.create(kinds::vpa, rival);

  it.await_target("200m");
  it.await_target("300m", "web-rival");
  it.await_condition("ControlledByAnotherVpa", {"web"}, "web-rival");
  it.await_requests(web, "200m/100Mi");
  it.await_control_loop();
  expect_equal("evictions", it.evictions().size(), 3);
  expect_equal("the winner's condition", condition_of(it.vpa(), "ControlledByAnotherVpa"), "");

  it.admin().remove(it.path(kinds::vpa));
  it.await_requests(web, "300m/100Mi");
}

void nearest_ancestor_wins(Scenario& it) {
  const auto [blue, green] = deploy_under_flock(it, kinds::stateful_set);
  it.autoscale(blue, pinned_at("200m"));
  it.autoscale(green, pinned_at("300m"));
  it.autoscale({.kind = &flock}, pinned_at("400m"));
  it.await_condition("ControlledByAnotherVpa");
  it.await_requests(blue, "200m/100Mi");
  it.await_requests(green, "300m/100Mi");
}

void pods_outside_the_scale_are_sized(Scenario& it) {
  const auto colours = deploy_under_flock(it, kinds::replica_set);
  it.autoscale({.kind = &flock}, {});
  for (const auto& colour : colours) it.await_requests(colour, steady_target);
}

}  // namespace

void add_ownership_cases(Suite& suite) {
  suite.add("OneOfSeveralVpasControlsAndTheOtherSaysSo", one_of_several_vpas_controls);
  suite.add("EachStatefulSetOfAnOperatorFollowsItsOwnVpa", nearest_ancestor_wins);
  suite.add("BlueAndGreenPodsAreSizedThoughScaleSelectsOnlyBlue", pods_outside_the_scale_are_sized);
}

}  // namespace plumb::e2e
