#include "tests/e2e/harness/surroundings.hpp"

#include "kube/api/encode.hpp"
#include "kube/base/base64.hpp"

namespace plumb::e2e {
namespace {

constexpr std::string_view flock_definition = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: flocks.test.plumb.vpa}
spec:
  group: test.plumb.vpa
  scope: Namespaced
  names: {kind: Flock, plural: flocks}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      subresources:
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
          labelSelectorPath: .spec.selector
)";

}  // namespace

void install_flocks(Stage& stage) {
  auto& cluster = stage.cluster;
  cluster.control_plane.apply({cluster.scratch.write("flocks.yaml", flock_definition)});
}

std::unique_ptr<listeners::HttpServer> add_later_webhook(const Scenario& it,
                                                         std::string_view patch) {
  const auto& authority = it.cluster().webhook_authority;
  auto server =
      authority.serve([encoded = kube::encode_base64(patch)](const listeners::HttpRequest& request,
                                                             const listeners::Respond& respond) {
        auto review = members(R"("apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
                             "response": {"allowed": true, "patchType": "JSONPatch"})");
        review["response"]["uid"] = Document::parse(request.body)["request"]["uid"];
        review["response"]["patch"] = encoded;
        respond({.content_type = "application/json", .body = review.dump()});
      });
  auto webhook = members(R"("name": "later.plumb.vpa", "sideEffects": "None",
      "admissionReviewVersions": ["v1"], "rules": [{"operations": ["CREATE"], "apiGroups": [""],
      "apiVersions": ["v1"], "resources": ["pods"]}])");
  webhook["namespaceSelector"]["matchLabels"]["kubernetes.io/metadata.name"] = it.ns().view();
  webhook["clientConfig"] = {{"url", fmt::format("https://127.0.0.1:{}", server->port())},
                             {"caBundle", kube::encode_base64(authority.certificate())}};
  it.admin().create(kinds::webhook_configuration.path(),
                    {{"metadata", {{"name", fmt::format("z-{}", it.ns())}}},
                     {"webhooks", Document::array({webhook})}});
  return server;
}

std::string deny_writes(const Scenario& it, const std::string& resource,
                        const std::string& message) {
  const std::string group = "/apis/admissionregistration.k8s.io/v1/";
  const auto name = fmt::format("{}-{}", it.ns(), resource.substr(resource.rfind('/') + 1));
  auto policy = members(fmt::format(
      R"("spec": {{"validations": [{{"expression": "false", "message": "{}"}}],
          "matchConstraints": {{
            "namespaceSelector": {{"matchLabels": {{"kubernetes.io/metadata.name": "{}"}}}},
            "resourceRules": [{{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["{}"],
                                "operations": ["CREATE", "UPDATE"]}}]}}}})",
      message, it.ns(), resource));
  policy["metadata"]["name"] = name;
  it.admin().create(group + "validatingadmissionpolicies", policy);
  it.admin().create(
      group + "validatingadmissionpolicybindings",
      {{"metadata", {{"name", name}}},
       {"spec", {{"policyName", name}, {"validationActions", Document::array({"Deny"})}}}});
  return fmt::format("{}validatingadmissionpolicybindings/{}", group, name);
}

void bound_by_quota(const Scenario& it, const std::string& line, const std::string& hard) {
  Document quota{{"metadata", {{"name", "team"}}}};
  quota["spec"]["hard"][line] = hard;
  const auto path = it.path(kinds::quota, "team");
  it.admin().find(path) ? it.admin().patch(path, quota) : it.create(kinds::quota, quota);
  wait_until("the quota is in force",
             [&] { return field(it.admin().get(path), "/status/hard") == quota["spec"]["hard"]; });
}

void inject_fault(const Scenario& it, std::string_view vpa, const Document& role) {
  it.admin().patch(it.path(kinds::vpa, vpa),
                   {{"metadata", {{"annotations", {{"plumb.vpa/inject-fault", role}}}}}});
}

Document checkpoint_object(const std::string& vpa, const std::string& container, int days,
                           int pods) {
  const auto end = kube::format_time(sandbox::now() - 1h);
  const auto histogram = [&](const std::string& bucket, double weight) {
    return Document{
        {"referenceTimestamp", end}, {"totalWeight", weight}, {"bucketWeights", {{bucket, 10000}}}};
  };
  auto object = kube::new_object(kinds::checkpoint, {.name = Name{vpa + "-" + container}});
  object["spec"] = {{"vpaObjectName", vpa}, {"containerName", container}};
  object["status"] = {{"version", "v3"},
                      {"lastUpdateTime", end},
                      {"firstSampleStart", kube::format_time(sandbox::now() - 1h - days * 24h)},
                      {"lastSampleStart", end},
                      {"totalSamplesCount", 1440 * days * pods},
                      {"cpuHistogram", histogram("25", 144 * days * pods)},
                      {"memoryHistogram", histogram("26", days * pods)}};
  return object;
}

void autoscale_from(const Scenario& it, const Workload& workload, const Document& checkpoint) {
  it.deploy(workload);
  autoscale_from(it, workload, {}, checkpoint);
}

void autoscale_from(const Scenario& it, const Workload& workload, Autoscaler autoscaler,
                    const Document& checkpoint) {
  // Until the VPA is handed over, its checkpoint is neither an orphan nor in use.
  autoscaler.recommender = "nobody";
  it.autoscale(workload, autoscaler);
  it.create(kinds::checkpoint, checkpoint);
  it.admin().patch(it.path(kinds::vpa, workload.name),
                   members(R"("spec": {"recommenders": null})"));
}

void scale_on_cpu(const Scenario& it, const Workload& workload) {
  auto hpa = members(R"("metadata": {"name": "sideways"}, "spec": {"maxReplicas": 9, "metrics": [
      {"type": "Resource", "resource": {"name": "cpu",
       "target": {"type": "Utilization", "averageUtilization": 60}}}]})");
  hpa["spec"]["scaleTargetRef"] = autoscaler_object(workload, {})["spec"]["targetRef"];
  it.create(kinds::hpa, hpa);
}

std::string with_sidecar(std::string_view cpu, std::string_view memory) {
  auto sidecar = members(R"("name": "proxy", "image": "simulated", "restartPolicy": "Always")");
  sidecar["resources"]["requests"] = {{"cpu", cpu}, {"memory", memory}};
  return fmt::format(R"("initContainers": [{}])", sidecar.dump());
}

std::string add_pool_node(const Scenario& it, const std::string& memory, bool is_reserved) {
  static std::atomic<int> added = 0;
  const auto name = fmt::format("node-pool-{}-{}", ++added, memory.substr(0, memory.find('G')));
  Document node{
      {"metadata", {{"name", name}, {"labels", {{"pool", it.ns().view()}, {"size", memory}}}}},
      {"status", {{"allocatable", {{"cpu", "16"}, {"memory", memory}, {"pods", "110"}}}}}};
  auto& taints = node["spec"]["taints"];
  taints.push_back({{"key", "pool"}, {"value", it.ns().view()}, {"effect", "NoSchedule"}});
  if (is_reserved) taints.push_back({{"key", "reserved"}, {"effect", "NoSchedule"}});
  it.admin().create(kinds::node.path(), node);
  return kinds::node.path({.name = Name{name}}, "");
}

std::string in_own_pool(const Scenario& it) {
  return fmt::format(
      R"("nodeSelector": {{"pool": "{0}"}}, "tolerations": [{{"key": "pool", "value": "{0}"}}])",
      it.ns());
}

void pretend_nodes_come_on_demand(Stage& stage) {
  stage.cluster.admin().patch(
      kinds::node.path({.name = Name{"node-0"}}, ""),
      members(R"("metadata": {"labels": {"karpenter.sh/nodepool": "all"}})"));
}

void forget_vpas(const Scenario& it) {
  for (const auto& vpa : field(it.admin().get(kinds::vpa.path()), "/items")) {
    const auto& meta = vpa["metadata"];
    it.admin().remove(
        kinds::vpa.path({Name{meta.value("namespace", "")}, Name{meta.value("name", "")}}));
  }
}

Replica& start_afresh(Scenario& it, const ReplicaOptions& options) {
  forget_vpas(it);
  auto& replica = it.start(options);
  await_webhook(it.cluster(), replica);
  return replica;
}

}  // namespace plumb::e2e
