#include "tests/e2e/harness/tenant.hpp"
#include "tests/e2e/node/node.hpp"
#include "tests/e2e/node/steps.hpp"

namespace plumb::e2e {
namespace {

constexpr auto limits_of_the_pod = "500m/200Mi";

/// Its container has no CPU limit of its own.
Workload pod_level_workload() {
  auto web = limited_to("50Mi");
  web.spec = R"("resources": {"requests": {"cpu": "40m", "memory": "100Mi"},
                              "limits": {"cpu": "500m", "memory": "200Mi"}})";
  return web;
}

void container_gets_the_pods_limit(Scenario& it) {
  const auto web = pod_level_workload();
  const auto pod = launch_and_await(it, web).front();
  await_limits(it, web, "500m/50Mi", limits_of_the_pod);
  expect_equal("the limits in the status",
               describe(size_in(field(container_status(*pod), "/resources/limits"))), "500m/50Mi");
}

void pod_is_replaced_and_not_resized(Scenario& it) {
  const auto web = pod_level_workload();
  launch_and_await(it, web);
  it.autoscale(web, following_advice("InPlaceOrRecreate"), {{"20m/80Mi"}});
  await_limits(it, web, "500m/80Mi", limits_of_the_pod);
  expect_equal("attempts to resize", it.attempts("pods/resize").size(), 0);
}

void pod_is_held(const Scenario& it, const std::string& mode, const std::string& target,
                 const std::string& reason) {
  const auto web = pod_level_workload();
  const auto before = launch_and_await(it, web);
  it.autoscale(web, following_advice(mode), {{target}});
  await_hold(it, {reason});
  await_limits(it, web, "500m/50Mi", limits_of_the_pod);
  it.expect_untouched(web, before);
}

}  // namespace

void add_pod_level_cases(Suite& core, Suite& rest) {
  core.add("APodWithItsOwnResourcesIsReplacedAndNotResized", pod_is_replaced_and_not_resized,
           with_pod_level_resources);
  rest.add("TheKubeletGivesAContainerThePodsLimit", container_gets_the_pods_limit,
           with_pod_level_resources);
  rest.add(
      "APodWithItsOwnResourcesIsHeldInInPlace",
      [](Scenario& it) { pod_is_held(it, "InPlace", "20m/80Mi", "CannotResizeInPlace"); },
      with_pod_level_resources);
  rest.add(
      "ASizeBeyondThePodsOwnLimitIsHeld",
      [](Scenario& it) { pod_is_held(it, "InPlaceOrRecreate", "20m/300Mi", "SizeWouldBeRefused"); },
      with_pod_level_resources);
}

}  // namespace plumb::e2e
