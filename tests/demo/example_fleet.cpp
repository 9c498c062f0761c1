#include "tests/demo/example_fleet.hpp"

#include "kube/api/encode.hpp"
#include "tests/sandbox/prometheus/past.hpp"

namespace plumb::demo {
namespace {

namespace kinds = kube::kinds;
using sandbox::Document;

struct ExampleWorkload {
  std::string ns;
  std::string name;
  int replicas = 1;
  std::string cpu;
  std::string memory;
  double peak_cores = 0;
  double peak_mebibytes = 0;
  const kube::Kind* kind = &kinds::deployment;
  /// Further fields of its container, as a JSON object.
  std::string more = "{}";
  Duration age = 24h * 7;
};

const std::vector<ExampleWorkload> example_workloads{
    {"shop", "frontend", 6, "1", "2Gi", 0.35, 520},
    {"shop", "checkout", 3, "2", "4Gi", 0.4, 900, &kinds::deployment,
     R"({"env": [{"name": "JAVA_TOOL_OPTIONS", "value": "-Xmx2g"}]})"},
    {"shop", "cart", 3, "500m", "1Gi", 0.12, 310},
    {"shop", "catalog-search-suggestions-indexer-for-europe-west", 2, "1", "2Gi", 0.5, 1300},
    {"shop", "catalog-search-suggestions-indexer-for-europe-north", 2, "1", "2Gi", 0.1, 700},
    {"shop", "image-resizer", 2, "250m", "512Mi", 0.7, 740, &kinds::deployment,
     R"({"resources": {"limits": {"memory": "768Mi"}}})"},
    {"shop", "wishlist", 2, "1", "1Gi", 0.05, 200, &kinds::deployment, "{}", 5h},
    {"data", "orders-db", 3, "2", "8Gi", 1.1, 6100, &kinds::stateful_set},
    {"data", "event-stream", 3, "3", "6Gi", 0.9, 2400, &kinds::stateful_set},
    {"data", "nightly-export", 1, "4", "8Gi", 1.5, 2100, &kinds::cron_job},
    {"tools", "log-shipper", nodes_for_example_fleet, "500m", "512Mi", 0.06, 140,
     &kinds::daemon_set},
    {"tools", "status-page", 1, "50m", "128Mi", 0.004, 19},
    {"tools", "wiki", 1, "2", "4Gi", 0.15, 850}};

const std::map<std::string, std::string> team_by_namespace{
    {"shop", "storefront"}, {"data", "data-platform"}, {"tools", "developer-tools"}};

Document object_of(const ExampleWorkload& one) {
  Document container{{"name", "app"},
                     {"image", "simulated"},
                     {"resources", {{"requests", {{"cpu", one.cpu}, {"memory", one.memory}}}}}};
  container.merge_patch(Document::parse(one.more));
  Document pod;
  pod["metadata"]["labels"]["app"] = one.name;
  pod["metadata"]["annotations"][sandbox::usage_annotation] =
      fmt::format("cpu={},memory={}Mi", one.peak_cores, one.peak_mebibytes);
  pod["spec"]["containers"].push_back(container);
  auto object = kube::new_object(*one.kind, {.name = Name{one.name}});
  auto& spec = object["spec"];
  if (one.kind == &kinds::cron_job) {
    pod["spec"]["restartPolicy"] = "Never";
    spec = {{"schedule", "0 2 * * *"}, {"jobTemplate", {{"spec", {{"template", pod}}}}}};
    return object;
  }
  spec = {{"selector", {{"matchLabels", pod["metadata"]["labels"]}}}, {"template", pod}};
  if (one.kind != &kinds::daemon_set) spec["replicas"] = one.replicas;
  return object;
}

sandbox::WorkloadPast past_of(const ExampleWorkload& one, const sandbox::Client& admin) {
  sandbox::WorkloadPast past{
      .kind = one.kind,
      .key = {Name{one.ns}, Name{one.name}},
      .containers = {{"app", sandbox::daily_wave(one.peak_cores, one.peak_mebibytes)}},
      .length = one.age};
  if (one.kind == &kinds::cron_job) {
    past.period = 24h;
    past.run_takes = 2h;
    return past;
  }
  sandbox::wait_until(fmt::format("the pods of {} run", past.key), [&] {
    const auto pods =
        admin.get(fmt::format("{}?labelSelector=app={}&fieldSelector=status.phase=Running",
                              kinds::pod.path(past.key.ns), one.name));
    past.pods.clear();
    for (const auto& pod : pods["items"]) past.pods.emplace_back(pod["metadata"].value("name", ""));
    return std::ssize(past.pods) == one.replicas;
  });
  return past;
}

}  // namespace

void deploy_example_fleet(sandbox::Sandbox& cluster, const sandbox::Prometheus& prometheus) {
  const auto& admin = cluster.admin();
  for (const auto& [ns, team] : team_by_namespace)
    admin.create(kinds::name_space.path(),
                 {{"metadata", {{"name", ns}, {"labels", {{"team", team}}}}}});
  for (const auto& one : example_workloads)
    admin.create(one.kind->path(Name{one.ns}), object_of(one));
  admin.create(kinds::hpa.path(Name{"shop"}), Document::parse(R"({
      "metadata": {"name": "frontend"},
      "spec": {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "frontend"},
               "minReplicas": 6, "maxReplicas": 20}})"));
  std::vector<sandbox::WorkloadPast> pasts;
  pasts.reserve(example_workloads.size());
  for (const auto& one : example_workloads) pasts.push_back(past_of(one, admin));
  sandbox::write_past(prometheus, pasts);
}

}  // namespace plumb::demo
