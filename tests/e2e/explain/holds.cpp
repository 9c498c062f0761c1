#include "tests/e2e/explain/explain.hpp"
#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/harness/tenant.hpp"

namespace plumb::e2e {
namespace {

/// Its recommendation is written by hand.
Autoscaler advised(std::string mode = "Recreate", std::string update_policy = "") {
  return {
      .mode = std::move(mode), .update_policy = std::move(update_policy), .recommender = "nobody"};
}

struct HoldRow {
  std::string name;
  Workload workload;
  Autoscaler autoscaler;
  std::string target;
  std::vector<std::string> words;
  Versions versions;
};

void hold_is_named(Scenario& it, const HoldRow& row) {
  it.deploy(row.workload);
  it.autoscale(row.workload, row.autoscaler, {{row.target}});
  await_hold(it, row.words);
}

std::vector<HoldRow> hold_rows() {
  return {
      {"ALoneReplica", {.replicas = 1}, advised(), "200m", {"TooFewReplicas", "minReplicas: 1"}},
      {"AnEvictionRequirement",
       {},
       advised("Recreate", R"("evictionRequirements": [{"resources": ["cpu"],
                                   "changeRequirement": "TargetLowerThanRequests"}])"),
       "200m",
       {"EvictionRequirementsUnmet"}},
      {"AReplacementWithoutANode", {}, advised(), "9999", {"ToleranceUsed", "3 pods"}},
      {"ASizeBeyondTheNode",
       {},
       advised("InPlace"),
       "999",
       {"ResizeInfeasible", "node-"},
       with_resizes},
      {"AResizeThatWouldChangeTheQosClass",
       {.containers = {{""}}},
       advised("InPlace"),
       "200m",
       {"ResizeRefused", "QOS"},
       with_resizes}};
}

void deferred_resize_is_named(Scenario& it) {
  add_pool_node(it, "8Gi");
  hold_is_named(it, {.workload = {.spec = in_own_pool(it)},
                     .autoscaler = advised("InPlace"),
                     .target = "16",
                     .words = {"ResizePending", "node-"}});
}

Workload deploy_without_a_node(const Scenario& it) {
  Workload web{.replicas = 2, .containers = {{"9000"}}};
  it.create(kinds::deployment, workload_object(web));
  wait_until("the pods exist", [&] { return it.pods(web).size() == 2; });
  return web;
}

void pending_pod_is_named(Scenario& it) {
  it.autoscale(deploy_without_a_node(it), advised(), {{"9999"}});
  await_hold(it, {"PodPending"});
}

void pod_that_fills_a_node_is_named(Scenario& it) {
  it.autoscale(deploy_without_a_node(it), advised(), {{"9000"}});
  it.admin().patch(
      it.path(kinds::vpa, "web", "status"),
      members(R"("status": {"conditions": [{"type": "CappedByNodeSize", "status": "True"}]})"));
  await_hold(it, {"PodUnschedulable", "web-"});
}

// The garbage collector cannot look up an owner in a retired group, and so leaves its pods alone.
void missing_target_is_named(Scenario& it) {
  const Workload web;
  const Workload orphan{.kind = &kinds::replica_set};
  const auto owner = members(R"("apiVersion": "extensions/v1beta1", "kind": "Deployment",
                                "metadata": {"name": "web", "uid": "gone"})");
  it.create(kinds::replica_set, owned_by(workload_object(orphan), owner));
  it.await_pods(orphan, "exists", [](const Pod&) { return true; });
  it.autoscale(web, advised(), {{"200m"}});
  await_hold(it, {"ConfigUnsupported", "web does not exist"});
}

void owner_that_wants_no_pods_is_named(Scenario& it) {
  const Workload web{.kind = &flock, .replicas = 1};
  const auto owner = it.create(flock, members(R"("apiVersion": "test.plumb.vpa/v1", "kind": "Flock",
      "metadata": {"name": "web"}, "spec": {"replicas": 0, "selector": "app=web"})"));
  it.create(kinds::pod, pod_object(web, owner));
  it.await_pods(web, "exists", [](const Pod&) { return true; });
  it.autoscale(web, advised(), {{"200m"}});
  await_hold(it, {"OwnerNotReplacing", "Flock/web"});
}

void job_without_spare_failures_is_named(Scenario& it) {
  const Workload web{.kind = &kinds::job, .replicas = 4, .annotations = safe_to_evict};
  auto job = workload_object(web);
  job["spec"]["backoffLimit"] = 2;
  it.create(kinds::job, job);
  it.await_pods(web, "exists", [](const Pod&) { return true; });
  it.autoscale(web, advised(), {{"200m"}});
  wait_until("the Job counts the eviction",
             [&] { return field(it.admin().get(it.path(kinds::job)), "/status/failed") == 1; });
  it.await_pods(web, "exists", [](const Pod&) { return true; });
  await_hold(it, {"JobWouldFail", "Job/web"});
  expect_equal("evictions", it.evictions().size(), 1);
}

/// For a namespace that the suite's Plumb leaves to an updater with these flags.
struct OwnUpdaterRow {
  std::string name;
  std::string ns;
  sandbox::Flags flags;
  /// If any, all that it may write.
  std::vector<std::string> writable;
  std::string mode;
  std::vector<std::string> words;
  Versions versions = versions_for(mode);
};

std::string account_that_writes(const Scenario& it, const std::vector<std::string>& resources) {
  auto name = it.ns().str();
  const std::string rbac = "/apis/rbac.authorization.k8s.io/v1/";
  const Document named{{"metadata", {{"name", name}}}};
  it.admin().create("/api/v1/namespaces/kube-system/serviceaccounts", named);
  auto role = named;
  role["rules"][0] = {
      {"apiGroups", {"*"}}, {"resources", {"*"}}, {"verbs", {"get", "list", "watch"}}};
  role["rules"][1] = {{"apiGroups", {"*"}}, {"resources", resources}, {"verbs", {"*"}}};
  it.admin().create(rbac + "clusterroles", role);
  auto binding = named;
  binding["roleRef"] = {{"kind", "ClusterRole"}, {"name", name}};
  binding["subjects"][0] = {
      {"kind", "ServiceAccount"}, {"name", name}, {"namespace", "kube-system"}};
  it.admin().create(rbac + "clusterrolebindings", binding);
  return name;
}

void start_own_updater(Scenario& it, const OwnUpdaterRow& row) {
  auto flags = row.flags;
  flags["vpa-object-namespace"] = row.ns;
  flags["use-admission-controller-status"] = "false";
  flags["leader-elect"] = "false";
  const Workload web;
  it.deploy(web);
  it.autoscale(web, advised(row.mode), {{"200m"}});
  it.start({Command::updater, flags,
            row.writable.empty() ? "plumb" : account_that_writes(it, row.writable)});
}

void own_updaters_hold_is_named(Scenario& parent, const OwnUpdaterRow& row) {
  Scenario it{parent.stage(), row.ns};
  start_own_updater(it, row);
  await_hold(it, row.words);
}

void hold_is_read_from_an_event(Scenario& parent) {
  Scenario it{parent.stage(), "mute"};
  start_own_updater(
      it,
      {.ns = "mute", .flags = {{"min-replicas", "4"}}, .writable = {"events"}, .mode = "Recreate"});
  const Tenant tenant{it};
  Document hold;
  wait_until("plumb explain names a hold", [&] {
    hold = field(tenant.explain(), "/holds/0");
    return field(hold, "/source") == "event";
  });
  expect_equal("the reason", hold["reason"], "TooFewReplicas");
  expect_equal("the remedy", hold["remedy"], "set spec.updatePolicy.minReplicas: 3");
  expect_equal("held pods", hold["pods"].size(), 3);
  expect_equal("the condition", condition_of(it.vpa(), "UpdateHeld"), "");
}

}  // namespace

void add_hold_cases(Suite& suite) {
  suite.prepare = [](Stage& stage) {
    install_flocks(stage);
    pretend_nodes_come_on_demand(stage);
  };
  suite.replicas.back().flags["ignored-vpa-object-namespaces"] = "gated,paced,powerless,mute";
  suite.add_rows(hold_rows(), hold_is_named);
  suite.add("ADeferredResize", deferred_resize_is_named, with_resizes);
  suite.add("APendingPod", pending_pod_is_named);
  suite.add("APodThatFillsANode", pod_that_fills_a_node_is_named);
  suite.add("AJobThatCanLoseNoMorePods", job_without_spare_failures_is_named);
  suite.add("AMissingTarget", missing_target_is_named);
  suite.add("AnOwnerThatWantsNoPods", owner_that_wants_no_pods_is_named);
  suite.add_rows<OwnUpdaterRow>(
      {{"AClosedFeatureGate", "gated", {}, {}, "InPlace", {"FeatureGateOff", "InPlace=true"}},
       {"TheRateLimit",
        "paced",
        {{"eviction-rate-limit", "0.001"}, {"eviction-rate-burst", "1"}},
        {},
        "InPlaceOrRecreate",
        {"RateLimited"}},
       {"AnUpdaterThatMayNotEvict",
        "powerless",
        {},
        {"verticalpodautoscalers/status", "events"},
        "Recreate",
        {"RequestFailed", "eviction"}}},
      own_updaters_hold_is_named);
  suite.add("AHoldThatIsOnlyInAnEvent", hold_is_read_from_an_event);
}

}  // namespace plumb::e2e
