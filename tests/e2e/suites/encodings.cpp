#include "kube/api/pod_protobuf.hpp"
#include "kube/base/json.hpp"
#include "kube/client/protobuf_splitter.hpp"
#include "tests/e2e/suites/suites.hpp"

namespace plumb::e2e {
namespace {

// Between them, these have every field that `decode_pod` reads.
constexpr std::string_view rich_pod = R"("metadata": {
    "name": "rich", "finalizers": ["example.com/hold"], "labels": {"app": "rich", "bare": ""},
    "annotations": {"vpaObservedContainers": "a \"b\" \\ \u00e9 <\n"},
    "ownerReferences": [{"apiVersion": "v1", "kind": "Other", "name": "x", "uid": "2"},
      {"apiVersion": "example.com/v1", "kind": "Set", "name": "s", "uid": "1", "controller": true}]},
  "spec": {
    "nodeName": "absent", "activeDeadlineSeconds": 9000, "priorityClassName": "encodings",
    "runtimeClassName": "encodings", "nodeSelector": {"b": "2", "a": "1"},
    "resources": {"requests": {"cpu": "2", "memory": "2Gi"}},
    "tolerations": [{"operator": "Exists"},
      {"key": "k", "operator": "Equal", "value": "v", "effect": "NoExecute", "tolerationSeconds": 0}],
    "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
      "nodeSelectorTerms": [{},
        {"matchExpressions": [{"key": "a", "operator": "In", "values": ["", "1"]},
                              {"key": "b", "operator": "Exists"}],
         "matchFields": [{"key": "metadata.name", "operator": "In", "values": ["absent"]}]}]}}},
    "initContainers": [{"name": "init", "image": "none"},
                       {"name": "side", "image": "none", "restartPolicy": "Always"}],
    "containers": [{"name": "app", "image": "none",
      "resizePolicy": [{"resourceName": "memory", "restartPolicy": "RestartContainer"}],
      "resources": {"requests": {"cpu": "100m", "memory": "1Gi", "ephemeral-storage": "1Gi"},
                    "limits": {"memory": "1500M"}}}]})";

constexpr std::string_view rich_status = R"("status": {
  "phase": "Running", "startTime": "2025-01-01T00:00:00Z",
  "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": "2025-01-02T00:00:00Z"},
                 {"type": "PodResizePending", "status": "True", "reason": "Deferred"}],
  "containerStatuses": [{"name": "app", "image": "none", "resources": {"requests": {"cpu": "50m"}},
    "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled",
      "startedAt": "2025-01-03T00:00:00Z", "finishedAt": "2025-01-04T00:00:00Z"}}}],
  "initContainerStatuses": [{"name": "side", "image": "none", "state": {"terminated":
    {"exitCode": 137, "reason": "OOMKilled", "finishedAt": "2025-01-05T00:00:00Z"}}}]})";

kube::Pod only_pod_from_protobuf(const Scenario& it) {
  std::vector<kube::Pod> pods;
  kube::ProtobufSplitter splitter{[&](std::string_view item) -> Result<> {
    const auto json = sandbox::must(kube::pod_as_json(item));
    pods.push_back(sandbox::must(kube::decode(json, kube::decode_pod)));
    return {};
  }};
  const auto list =
      it.admin().send({.path = kinds::pod.path(it.ns()), .accept = kube::media::protobuf_or_json});
  for (const char& byte : list.body) {
    expect(splitter.feed({&byte, 1}).has_value(), "the list is not protobuf");
  }
  expect(pods.size() == 1 && !splitter.metadata().empty(), "the list is incomplete");
  return pods.front();
}

void both_encodings_give_one_pod(Scenario& it) {
  it.admin().create("/apis/scheduling.k8s.io/v1/priorityclasses",
                    members(R"("metadata": {"name": "encodings"}, "value": 1)"));
  it.admin().create("/apis/node.k8s.io/v1/runtimeclasses",
                    members(R"("metadata": {"name": "encodings"}, "handler": "none",
                               "overhead": {"podFixed": {"cpu": "10m", "memory": "10Mi"}})"));
  wait_until("the API server knows both classes", [&] {
    return it.admin()
        .send({.method = kube::Method::post,
               .path = kinds::pod.path(it.ns()),
               .body = members(rich_pod).dump()})
        .ok();
  });
  it.admin().patch(it.path(kinds::pod, "rich", "status"), members(rich_status));
  it.admin().patch(it.path(kinds::pod, "rich", "ephemeralcontainers"),
                   members(R"("spec": {"ephemeralContainers": [{"name": "d", "image": "none"}]})"));
  it.admin().remove(it.path(kinds::pod, "rich"));

  std::string json;
  kube::Pod pod;
  kube::Pod other;
  // The sandbox's kubelet is finishing the deletion meanwhile.
  wait_until("both reads give one version", [&] {
    json = it.admin().send({.path = it.path(kinds::pod, "rich")}).body;
    pod = sandbox::must(kube::decode(json, kube::decode_pod));
    other = only_pod_from_protobuf(it);
    return other.meta.version == pod.meta.version;
  });
  expect(pod.meta.deleting && pod.containers.back().oom_kill, "the pod lacks fields: {}", json);
  expect(other.pod_level && *other.pod_level == *pod.pod_level, "the pod's own resources differ");
  other.pod_level = pod.pod_level;
  expect(other == pod, "protobuf gives another pod than {}", json);
}

}  // namespace

void add_encoding_cases(Suite& suite) {
  suite.add("APodReadsTheSameFromProtobufAsFromJson", both_encodings_give_one_pod,
            with_pod_level_resources);
}

}  // namespace plumb::e2e
