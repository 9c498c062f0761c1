#include "tests/e2e/add_ons/add_ons.hpp"

#include <algorithm>

#include "kube/api/vpa.hpp"
#include "kube/base/yaml.hpp"
#include "kube/client/read_file.hpp"
#include "tests/e2e/harness/suite.hpp"
#include "tests/e2e/harness/tenant.hpp"

namespace plumb::e2e {

Document with_rules(Document vpa, const std::string& rules) {
  vpa["metadata"]["annotations"][kube::proportional_annotation] = rules;
  return vpa;
}

void follow_rules(const Scenario& it, const Workload& workload, const std::string& rules,
                  const Autoscaler& autoscaler) {
  it.create(kinds::vpa, with_rules(autoscaler_object(workload, autoscaler), rules));
}

void add_surge_nodes(const Scenario& it, int from, int to) {
  for (int index = from; index < to; ++index) {
    it.admin().create(
        kinds::node.path(),
        {{"metadata", {{"name", fmt::format("surge-{}", index)}, {"labels", {{"surge", "yes"}}}}}});
  }
}

void remove_surge_nodes(const Scenario& it) {
  it.admin().remove(kinds::node.path() + "?labelSelector=surge");
}

void start_tenants_recommender(Scenario& it) {
  const std::string rbac = "/apis/rbac.authorization.k8s.io/v1/";
  it.admin().create("/api/v1/namespaces/kube-system/serviceaccounts",
                    members(R"("metadata": {"name": "tenant"})"));
  it.admin().create(fmt::format("{}namespaces/{}/rolebindings", rbac, it.ns()), members(R"(
      "metadata": {"name": "tenant"}, "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
      "subjects": [{"kind": "ServiceAccount", "name": "tenant", "namespace": "kube-system"}])"));
  it.start({Command::recommender,
            {{"recommender-name", "tenant"},
             {"leader-elect", "false"},
             {"vpa-object-namespace", it.ns().str()}},
            "tenant"});
}

namespace {

void controller_is_resized_ahead_of_a_surge(Scenario& it) {
  const Workload karpenter{.replicas = 1, .containers = {{"100m/512Mi", "/512Mi"}}};
  const auto unruled = it.neighbour("unruled");
  const auto before = it.deploy(karpenter);
  unruled.deploy(karpenter);
  follow_rules(it, karpenter,
               "first: {memory: {base: 512Mi, perNode: 16Mi, shrinkAfter: 3s, mode: only}}",
               {.mode = "InPlaceOrRecreate", .update_policy = R"("minReplicas": 1)"});
  const auto await_room_for = [&](std::int64_t nodes) {
    const auto needed = kube::Quantity::from_units((512 + 16 * nodes) << 20);
    it.await_pods(karpenter, fmt::format("has room for {} nodes", nodes), [&](const Pod& pod) {
      return pod.containers[0].current().limits.memory >= needed;
    });
  };
  await_room_for(10);

  for (const auto& [from, to] : {std::pair{10, 100}, {100, 500}}) {
    add_surge_nodes(it, from, to);
    const auto grown_at = sandbox::now();
    await_room_for(to);
    fmt::print("resized {:.1f} s after node {}\n", to_seconds(sandbox::now() - grown_at), to);
    const auto usage = fmt::format("memory={}Mi", 400 + 14 * to);
    it.set_usage(karpenter, usage);
    unruled.set_usage(karpenter, usage);
  }
  const auto was_killed = [](const Pod& pod) { return pod.containers[0].oom_kill.has_value(); };
  wait_until("the pod without a rule is killed", [&] { return unruled.ever_had_pod(was_killed); });
  const auto said = Tenant{it}.plumb({"explain", "web"}).text;
  expect(said.find(" nodes x 16Mi = ") != std::string::npos &&
             said.find("cannot be counted") == std::string::npos,
         "a tenant is told: {}", said);

  it.set_usage(karpenter, "memory=540Mi");
  remove_surge_nodes(it);
  it.await_requests(karpenter, "100m/672Mi");
  it.expect_kept(karpenter, before);
  expect(!it.ever_had_pod(was_killed), "the pod was OOM-killed");
  expect(it.attempts("pods/resize").size() <= 20, "there were {} resizes",
         it.attempts("pods/resize").size());
  expect_equal("the Deployment's generation",
               field(it.admin().get(it.path(kinds::deployment)), "/metadata/generation"), 1);
}

void quiet_time_outlasts_the_recommender(Scenario& it) {
  const Workload web{.replicas = 1};
  const ReplicaOptions options{Command::recommender,
                               {{"recommender-name", "own"}, {"leader-elect", "false"}}};
  it.deploy(web);
  const auto add_large_node = [&](const std::string& name) {
    it.admin().create(kinds::node.path(), {{"metadata", {{"name", name}}},
                                           {"status", {{"capacity", {{"cpu", "100000"}}}}}});
    return kinds::node.path({.name = Name{name}}, "");
  };
  const std::array large{add_large_node("large"), add_large_node("larger")};
  follow_rules(it, web,
               "first: {cpu: {base: 0, perCore: {amount: 1, every: 100000}, mode: only, "
               "shrinkAfter: 16s}}",
               {.mode = "Off", .recommender = "own"});
  std::optional<Replica> recommender{std::in_place, it.cluster(), options};
  it.await_target("3");
  const auto shrunk_at = sandbox::now();
  it.admin().remove(large[0]);
  it.await_condition("SizedByCluster", {"WaitingToShrink", "exactly 3", "until"});
  it.await_condition("plumb.vpa/SizedByCluster", {"recentPeak"});
  it.admin().remove(large[1]);
  recommender.emplace(it.cluster(), options);
  // The dip came too late to count.
  it.await_target("2");
  expect(sandbox::now() - shrunk_at >= 16s, "the new recommender did not wait");
}

void partial_caches_give_no_size(Scenario& it) {
  const Workload web{.replicas = 1};
  it.deploy(web);
  follow_rules(it, web, "first: {cpu: {base: 1, perPod: 1}, memory: {base: 1Gi, perNode: 1Mi}}",
               {.mode = "Off", .recommender = "tenant"});
  start_tenants_recommender(it);
  it.await_condition("ProportionalRuleUnusable",
                     {"ClusterSizeUnknown", "nodes cannot be counted", "pods cannot be counted"});
  expect_equal("the target", describe(recommended(it.vpa(), "target")), "/");
}

void bad_rules_change_nothing(Scenario& it) {
  const Workload web{.replicas = 1, .containers = {{}, {}}};
  it.deploy(web);
  follow_rules(it, web, "first: {memory: {base: 1Gi}}");
  it.await_target("/1Gi");
  const auto refusal =
      it.admin().send({.method = kube::Method::patch,
                       .path = it.path(kinds::vpa),
                       .body = with_rules({}, "first: {memory: {base: 1Gi, perNode: -1}}").dump(),
                       .content_type = kube::media::merge_patch});
  expect(refusal.body.find("first.memory.perNode: must not be negative") != std::string::npos,
         "the answer was {}", refusal.body);

  it.admin().patch(it.path(kinds::vpa), with_rules({}, "frist: {memory: {base: 2Gi}}"));
  it.await_condition("ProportionalRuleUnusable", {"UnknownContainer", "first, second"});
  it.await_target("/1Gi");
  it.admin().patch(it.path(kinds::vpa), with_rules({}, "first: {memory: {base: 300Mi}}"));
  it.await_target("/300Mi");
}

void examples_get_a_recommendation(Scenario& it) {
  for (const std::string name : {"karpenter", "metrics-server"}) {
    const auto text =
        kube::read_file(fmt::format("{}/deploy/examples/{}-vpa.yaml", PLUMB_SOURCE_DIR, name));
    auto vpa = Document::parse(sandbox::must(kube::yaml_to_json(sandbox::must(text))));
    vpa["metadata"].erase("namespace");
    it.create(kinds::vpa, vpa);
    it.await_condition("SizedByCluster", {"cpu is", "memory is"}, name);
  }
}

/// The rung and the step are above any count of nodes that the cases beside this one make.
void converted_tools_size_pods(Scenario& it) {
  const Workload web{.replicas = 1, .containers = {{"100m/100Mi", "100m/100Mi"}}};
  const Workload typha{.name = "typha", .replicas = 1};
  it.deploy(web);
  it.deploy(typha);
  const auto run_old_tool = [&](const std::string& name, const Document& command) {
    auto host = workload_object({.name = name, .replicas = 1});
    host["spec"]["template"]["spec"]["containers"][0]["command"] = command;
    it.create(kinds::deployment, host);
  };
  run_old_tool("nanny", {"/pod_nanny", "--deployment=web", "--container=first", "--cpu=40m",
                         "--extra-cpu=0.5m", "--memory=40Mi", "--extra-memory=1Mi",
                         "--estimator=exponential", "--minClusterSize=1000"});
  run_old_tool("steps", {"/cpvpa", "--target=deployment/typha",
                         R"(--default-config={"first": {"requests": {"cpu":
                             {"base": "120m", "step": "80m", "nodesPerStep": 1000}}}})"});

  const auto& scratch = it.cluster().scratch;
  const auto manifests = scratch / "old-tools.yaml";
  sandbox::run({.program = sandbox::find_program("kubectl"),
                .arguments = {"get", "deployments,replicasets,pods", "-oyaml", "-n", it.ns().str()},
                .environment = {{"KUBECONFIG", it.cluster().control_plane.admin_kubeconfig()}},
                .output = manifests});
  for (const std::string tool : {"addon-resizer", "cpvpa"}) {
    const auto converted = scratch / (tool + "-vpa.yaml");
    sandbox::run(
        {.program = PLUMB_PROGRAM, .arguments = {"convert", tool, manifests}, .output = converted});
    it.cluster().control_plane.kubectl({"create", "--filename", converted});
  }
  const auto sized = it.await_requests(web, "540m/1040Mi");
  expect_equal("the limits", describe(sized.front()->containers[0].current().limits),
               "540m/1040Mi");
  it.await_requests(typha, "200m/100Mi");
}

}  // namespace

/// Rules in proportion to the cluster, on default intervals and with no metrics API.
PLUMB_SUITE(add_ons_suite) {
  Suite suite{.name = "AddOns",
              .prepare = [](Stage& stage) { stage.cluster.metrics.uninstall(); },
              .replicas = {{.default_timing = true}}};
  suite.cluster.nodes.count = 10;
  suite.cluster.nodes.allocatable.memory = {std::int64_t{32} << 30};
  suite.add("AControllerIsResizedAheadOf500NodesAndBack", controller_is_resized_ahead_of_a_surge,
            with_resizes);
  suite.add("TheQuietTimeOutlastsTheRecommender", quiet_time_outlasts_the_recommender);
  suite.add("PartialCachesGiveNoSize", partial_caches_give_no_size);
  suite.add("BadRulesChangeNothing", bad_rules_change_nothing);
  suite.add("TheExamplesGetARecommendation", examples_get_a_recommendation);
  suite.add("WhatConvertPrintsSizesPods", converted_tools_size_pods);
  return suite;
}

}  // namespace plumb::e2e
