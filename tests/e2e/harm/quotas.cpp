#include <algorithm>

#include "tests/e2e/harm/cases.hpp"

namespace plumb::e2e {
namespace {

void scale_up_loses_no_pod(Scenario& it) {
  // Eight pods of 100m leave room for one of them to grow, though two would fit before the others.
  bound_by_quota(it, "requests.cpu", "1500m");
  Workload web{.replicas = 1, .usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {"Initial"});
  it.await_target(steady_target);
  it.await_webhook_cache();
  web.replicas = 8;
  it.admin().patch(it.path(kinds::deployment), {{"spec", {{"replicas", web.replicas}}}});
  const auto pods = it.await_pods(web, "exists", [](const Pod&) { return true; });
  const auto is_sized = [](const PodPtr& pod) {
    return requests_of(*pod) == size_from(steady_target);
  };
  expect_equal("pods at the new size", std::ranges::count_if(pods, is_sized), 1);
}

/// It gives each pod a sidecar of 200m, between the two calls of Plumb's webhook.
std::unique_ptr<listeners::HttpServer> add_injector(const Scenario& it) {
  auto injector = add_later_webhook(it, R"([{"op": "add", "path": "/spec/containers/-", "value":
      {"name": "agent", "image": "simulated", "resources": {"limits": {"cpu": "200m"}}}}])");
  wait_until("the sidecar is injected", [&] {
    auto pod = pod_template({});
    pod["metadata"]["name"] = "probe";
    const auto path = kinds::pod.path({.ns = it.ns()}) + "?dryRun=All";
    return it.admin().create(path, pod)["spec"]["containers"].size() == 2;
  });
  return injector;
}

/// The pods are older than the VPA, so nothing on them says what was injected.
void injected_sidecar_fits_the_pod_range(const Scenario& it, Workload web) {
  const auto injector = add_injector(it);
  it.limit(R"("type": "Pod", "max": {"cpu": "1"})");
  web.containers = {{"100m", "100m"}};
  it.deploy(web);
  it.autoscale(web, {.update_policy = R"("minReplicas": 1)", .recommender = "nobody"},
               {{"3"}, {"3", "agent"}});
  it.await_pods(web, "shares the range with its sidecar", [](const Pod& pod) {
    return requests_of(pod) == size_from("500m") && requests_of(pod, 1) == size_from("500m");
  });
  it.await_control_loop();
  expect_equal("evictions", it.evictions().size(), web.replicas);
}

void injected_sidecar_fits_the_quota(Scenario& it) {
  const auto injector = add_injector(it);
  const Workload web{.kind = &kinds::replica_set, .replicas = 1};
  it.autoscale(web, {.mode = "Initial", .recommender = "nobody"}, {{"100m"}});
  it.await_webhook_cache();
  it.deploy(web);
  // A second pod would fit at 600m, but not with its sidecar.
  bound_by_quota(it, "requests.cpu", "1");
  it.advise(web, {{"600m"}});
  it.await_webhook_cache();
  const auto second =
      it.admin().create(kinds::pod.path({.ns = it.ns()}) + "?dryRun=All",
                        pod_object(web, it.admin().get(it.path(kinds::replica_set))));
  expect_equal("its CPU", field(second, "/spec/containers/0/resources/requests/cpu"), "100m");
}

struct LoweredQuota {
  std::string name;
  std::string line;
  std::string below_use;
  std::string ample;
};

void lowered_quota_stops_evictions(Scenario& it, const LoweredQuota& row) {
  const Workload web{.usage = steady_usage, .spec = R"("initContainers": [{"name": "unpack",
      "image": "simulated", "resources": {"requests": {"ephemeral-storage": "1Gi"}}}])"};
  const auto before = it.deploy(web);
  bound_by_quota(it, row.line, row.below_use);
  it.await_webhook_cache();
  it.autoscale(web, {});
  it.await_condition("UpdateHeld",
                     {"ResourceQuota team", fmt::format("allows {} of {}", row.below_use, row.line),
                      "raise the quota"});
  it.expect_untouched(web, before);

  bound_by_quota(it, row.line, row.ample);
  it.await_pods(web, "is sized",
                [](const Pod& pod) { return requests_of(pod) == size_from(steady_target); });
}

}  // namespace

void add_quota_cases(Suite& suite) {
  suite.add("AScaleUpUnderAQuotaLosesNoPodToEarlierOnes", scale_up_loses_no_pod);
  suite.add("ALaterWebhooksSidecarFitsThePodsLimitRange",
            [](Scenario& it) { injected_sidecar_fits_the_pod_range(it, {}); });
  suite.add("ALonePodsSidecarFitsTheLimitRangeToo", [](Scenario& it) {
    injected_sidecar_fits_the_pod_range(it, {.kind = &kinds::stateful_set, .replicas = 1});
  });
  suite.add("ALaterWebhooksSidecarFitsTheQuota", injected_sidecar_fits_the_quota);
  suite.add_rows<LoweredQuota>(
      {{"AQuotaOfPodsBelowUseStopsEvictions", "count/pods", "2", "9"},
       {"AQuotaOfStorageBelowUseStopsEvictions", "ephemeral-storage", "2Gi", "9Gi"}},
      lowered_quota_stops_evictions);
}

}  // namespace plumb::e2e
