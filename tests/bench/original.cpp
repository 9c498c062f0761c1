#include "tests/bench/original.hpp"

#include "kube/api/encode.hpp"
#include "kube/client/read_file.hpp"
#include "tests/bench/fleet.hpp"
#include "tests/bench/usage_model.hpp"
#include "tests/sandbox/simulated/simulated_nodes.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::bench {
namespace {

kube::ObjectKey workload_key() { return {Name{placeholder::ns}, Name{placeholder::workload}}; }

Document workload_reference() {
  return {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", placeholder::workload}};
}

/// A little above the target, so well inside the bounds.
Document resources_for(const sizing::ContainerHistory& history) {
  const auto request = [](Resource resource, const sizing::Histogram& histogram) {
    return kube::quantity_of(resource, {histogram.percentile(0.9).value * 127 / 100}).str();
  };
  const auto memory = request(Resource::memory, history.memory().closed());
  return {{"requests", {{"cpu", request(Resource::cpu, history.cpu())}, {"memory", memory}}},
          {"limits", {{"memory", "1Gi"}}}};
}

sandbox::PodPtr run_deployment(const sandbox::Client& admin, const Name& ns,
                               const Document& resources) {
  sandbox::PodMirror pods{admin};
  const sandbox::SimulatedNodes nodes{admin, pods, {}};
  auto deployment = Document::parse(
      sandbox::must(kube::read_file(sandbox::source_path("tests/bench/deployment.json"))));
  for (auto& container : deployment["spec"]["template"]["spec"]["containers"]) {
    container["resources"] = resources;
  }
  admin.create(kinds::deployment.path(ns), deployment);
  sandbox::wait_until("the original Deployment is available", [&] {
    const auto stored = admin.get(kinds::deployment.path(workload_key()));
    return sandbox::field(stored, "/status/availableReplicas") == 1;
  });
  return pods.in(ns).at(0);
}

/// Most of a node is its list of images, which a kubelet cuts off at 50.
Document node_with_images() {
  const Document room{{"cpu", "32"}, {"memory", "128Gi"}, {"pods", "110"}};
  Document node{
      {"metadata",
       {{"name", placeholder::node},
        {"labels",
         {{"kubernetes.io/hostname", placeholder::node}, {"kubernetes.io/os", "linux"}}}}},
      {"status", {{"capacity", room}, {"allocatable", room}}}};
  node["status"]["conditions"].push_back({{"type", "Ready"}, {"status", "True"}});
  for (int image = 0; image < 50; ++image) {
    const auto name = fmt::format("registry.example/shop/image-{}", image);
    node["status"]["images"].push_back(
        {{"names", Document::array({fmt::format("{}@sha256:{:064}", name, image), name + ":1.0"})},
         {"sizeBytes", 100'000'000}});
  }
  return node;
}

void claim_replicas(const sandbox::Client& admin, const Original& owner, std::int64_t replicas) {
  admin.patch(owner.kind->path(owner.key), {{"spec", {{"replicas", replicas}}}});
  admin.patch(
      owner.kind->path(owner.key, "status"),
      {{"status",
        {{"replicas", replicas}, {"readyReplicas", replicas}, {"availableReplicas", replicas}}}});
}

}  // namespace

std::vector<Original> make_originals(sandbox::ControlPlane& control_plane, std::int64_t replicas,
                                     const Name& vpa_name) {
  const auto& admin = control_plane.admin();
  const auto key = workload_key();
  const auto history = UsageModel{}.history({}, sandbox::now());
  admin.create("/api/v1/namespaces", {{"metadata", {{"name", placeholder::ns}}}});
  admin.create(kinds::node.path(), node_with_images());
  const auto pod = run_deployment(admin, key.ns, resources_for(history));
  control_plane.stop_controllers();

  std::vector<Original> originals{{&kinds::deployment, key},
                                  {&kinds::replica_set, {key.ns, pod->controller->name}}};
  for (const auto& owner : originals) claim_replicas(admin, owner, replicas);
  originals.push_back({&kinds::pod, pod->meta.key});
  originals.push_back({&kinds::node, {.name = Name{placeholder::node}}});

  const kube::ObjectKey vpa_key{key.ns, vpa_name};
  auto vpa = kube::new_object(kinds::vpa, vpa_key);
  vpa["spec"] = {{"targetRef", workload_reference()},
                 {"updatePolicy", {{"updateMode", "InPlaceOrRecreate"}}}};
  admin.create(kinds::vpa.path(key.ns), vpa);
  originals.push_back({&kinds::vpa, vpa_key});

  for (const auto container : container_names) {
    kube::Checkpoint checkpoint{.meta = {kube::checkpoint_key(vpa_key, Name{container}, false)},
                                .vpa = vpa_name,
                                .container = Name{container},
                                .history = history.save(sandbox::now())};
    checkpoint.history.open_windows.reset();
    // Until the policy has written its VPA, only a checkpoint that names its target is kept.
    if (vpa_name != key.name) {
      checkpoint.history.open_windows = {.ooms_counted_until = sandbox::now()};
      checkpoint.history.target = {Name{"apps"}, Name{"Deployment"}, key.name};
    }
    admin.create(kinds::checkpoint.path(key.ns), Document::parse(encode_checkpoint(checkpoint)));
    originals.push_back({&kinds::checkpoint, checkpoint.meta.key});
  }
  return originals;
}

void make_policy(const sandbox::Client& admin) {
  auto policy = kube::new_object(kinds::sizing_policy, {.name = Name{"fleet"}});
  policy["spec"] = Document::parse(R"({
    "updatePolicy": {"updateMode": "InPlaceOrRecreate"},
    "estimator": "histogram", "minHistory": "24h",
    "trialDuration": "30m", "hpa": "Fit", "limits": {"cpu": "None", "memory": "Keep"},
    "decreaseWindows": ["00:00-24:00 Europe/Berlin"]})");
  admin.create(kinds::sizing_policy.path(), policy);
}

Original make_hpa(const sandbox::Client& admin, std::int64_t replicas) {
  auto hpa = kube::new_object(kinds::hpa, workload_key());
  hpa["spec"] = {{"scaleTargetRef", workload_reference()},
                 {"minReplicas", replicas},
                 {"maxReplicas", 10 * replicas}};
  admin.create(kinds::hpa.path(workload_key().ns), hpa);
  return {&kinds::hpa, workload_key()};
}

}  // namespace plumb::bench
