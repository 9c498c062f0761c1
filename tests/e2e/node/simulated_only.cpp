#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/harness/tenant.hpp"
#include "tests/e2e/inspection/doctor.hpp"
#include "tests/e2e/node/node.hpp"
#include "tests/e2e/node/steps.hpp"

namespace plumb::e2e {
namespace {

void swap_gets_a_remedy_that_can_work(Scenario& it) {
  Document change;
  change["metadata"]["annotations"][sandbox::refuses_resizes_annotation] =
      "In-place resize of containers with swap is not supported.";
  it.admin().patch(add_pool_node(it, "8Gi"), change);
  auto web = limited_to("50Mi");
  web.spec = in_own_pool(it);
  launch_and_await(it, web);
  it.autoscale(web, following_advice("InPlace"), {{"10m/80Mi"}});
  await_hold(it, {"ResizeInfeasible", "swap", "InPlaceOrRecreate"});
  wait_until("the held pods are counted", [&] {
    return it.stage().replicas.front().metric("vpa_updater_in_place_infeasible_skip_pods_total",
                                              it.ns().str()) > 0;
  });
  expect(it.vpa()["status"].dump().find("maxAllowed") == std::string::npos,
         "no smaller size would help");

  it.admin().patch(it.path(kinds::vpa),
                   members(R"("spec": {"updatePolicy": {"updateMode": "InPlaceOrRecreate"}})"));
  await_limits(it, web, "/80Mi");
}

void boost_that_could_not_end_is_not_given(Scenario& it) {
  const Workload web{.replicas = 1, .containers = {{"10m/50Mi", "200m/50Mi"}}};
  auto autoscaler = following_advice("InPlaceOrRecreate");
  autoscaler.spec = R"("startupBoost": {"cpu": {"type": "Factor", "factor": 3}})";
  it.autoscale(web, autoscaler, {{"20m/50Mi"}});
  it.await_webhook_cache();
  launch(it, web);
  await_limits(it, web, "400m/50Mi");
  it.advise(web, {{"25m/80Mi"}});
  await_limits(it, web, "500m/80Mi");
  expect(
      !it.ever_had_pod([](const Pod& pod) { return requests_of(pod).cpu > size_from("25m").cpu; }),
      "a pod was boosted");
  expect_equal("attempts to resize", it.attempts("pods/resize").size(), 0);
  await_finding(it, {"version", "warning", {"cannot resize pods in place", "startup boost"}});
}

}  // namespace

void add_simulated_only_cases(Suite& suite) {
  suite.add("AServerThatCannotResizeGivesNoBoost", boost_that_could_not_end_is_not_given,
            without_resizes);
  suite.add("ANodeWithSwapGetsARemedyThatCanWork", swap_gets_a_remedy_that_can_work, with_resizes);
}

}  // namespace plumb::e2e
