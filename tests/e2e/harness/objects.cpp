#include "tests/e2e/harness/objects.hpp"

#include "kube/api/encode.hpp"
#include "tests/sandbox/pod.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::e2e {
namespace {

Document resource_map(std::string_view text) {
  const auto list = size_from(text);
  Document map;
  for (const auto resource : all_resources) {
    if (list[resource]) map[name_of(resource)] = list[resource]->str();
  }
  return map;
}

Document job_spec(const Workload& workload) {
  Document spec{{"parallelism", workload.replicas},
                {"backoffLimit", 100},
                {"template", pod_template(workload)}};
  spec["template"]["spec"].emplace("restartPolicy", "OnFailure");
  return spec;
}

Document workload_spec(const Workload& workload) {
  if (workload.kind == &kinds::job) return job_spec(workload);
  if (workload.kind == &kinds::cron_job) {
    return {{"schedule", "@hourly"},
            {"suspend", true},
            {"jobTemplate", {{"spec", job_spec(workload)}}}};
  }
  Document spec{{"template", pod_template(workload)}};
  if (workload.kind != &kinds::daemon_set) spec["replicas"] = workload.replicas;
  if (workload.kind != &kinds::replication_controller) {
    spec["selector"]["matchLabels"]["app"] = workload.name;
  }
  return spec;
}

}  // namespace

kube::ResourceList size_from(std::string_view text) {
  const auto parts = kube::split(text, "/");
  kube::ResourceList list;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (parts[index].empty()) continue;
    list[all_resources.at(index)] = sandbox::must(kube::Quantity::parse(parts[index]));
  }
  return list;
}

std::string describe(const kube::ResourceList& list) {
  return fmt::format("{}/{}", list.cpu ? list.cpu->str() : "",
                     list.memory ? list.memory->str() : "");
}

kube::ResourceList size_in(const Document& resources) {
  if (resources.is_null()) return {};
  return size_from(resources.value("cpu", "") + "/" + resources.value("memory", ""));
}

Document members(std::string_view text) { return Document::parse(fmt::format("{{{}}}", text)); }

Document pod_template(const Workload& workload) {
  auto annotations = workload.annotations;
  if (!workload.usage.empty()) annotations.emplace(sandbox::usage_annotation, workload.usage);
  if (!workload.ready_after.empty()) {
    annotations.emplace(sandbox::ready_after_annotation, workload.ready_after);
  }
  auto containers = Document::array();
  for (const auto& [requests, limits] : workload.containers) {
    containers.push_back(
        {{"name", container_names.at(containers.size())},
         {"image", "simulated"},
         {"resources", {{"requests", resource_map(requests)}, {"limits", resource_map(limits)}}}});
  }
  auto spec = members(workload.spec);
  spec["containers"] = containers;
  return {{"metadata", {{"labels", {{"app", workload.name}}}, {"annotations", annotations}}},
          {"spec", spec}};
}

Document workload_object(const Workload& workload) {
  auto object = kube::new_object(*workload.kind, {.name = Name{workload.name}});
  object["spec"] = workload_spec(workload);
  return object;
}

Document autoscaler_object(const Workload& workload, const Autoscaler& autoscaler) {
  auto object = kube::new_object(kinds::vpa, {.name = Name{workload.name}});
  if (!autoscaler.annotations.empty()) object["metadata"]["annotations"] = autoscaler.annotations;
  auto& spec = object["spec"] = members(autoscaler.spec);
  spec["targetRef"] = {{"apiVersion", workload.kind->api_version()},
                       {"kind", workload.kind->name},
                       {"name", workload.name}};
  spec["updatePolicy"] = members(autoscaler.update_policy);
  spec["updatePolicy"]["updateMode"] = autoscaler.mode;
  if (!autoscaler.recommender.empty()) spec["recommenders"][0]["name"] = autoscaler.recommender;
  if (!autoscaler.policy.empty()) {
    auto policy = members(autoscaler.policy);
    policy.emplace("containerName", "*");
    spec["resourcePolicy"]["containerPolicies"].push_back(policy);
  }
  return object;
}

Document advice_status(const std::vector<Advice>& advice) {
  Document status;
  auto& containers = status["status"]["recommendation"]["containerRecommendations"];
  for (const auto& [target, container, lower_bound, upper_bound] : advice) {
    containers.push_back(
        {{"containerName", container},
         {"target", resource_map(target)},
         {"lowerBound", resource_map(lower_bound.empty() ? target : lower_bound)},
         {"upperBound", resource_map(upper_bound.empty() ? target : upper_bound)}});
  }
  return status;
}

Document owned_by(Document child, const Document& owner) {
  child["metadata"]["ownerReferences"].push_back({{"apiVersion", owner["apiVersion"]},
                                                  {"kind", owner["kind"]},
                                                  {"name", owner["metadata"]["name"]},
                                                  {"uid", owner["metadata"]["uid"]},
                                                  {"controller", true}});
  return child;
}

Document pod_object(const Workload& workload, const Document& owner) {
  auto pod = pod_template(workload);
  pod["metadata"]["generateName"] = workload.name + "-";
  return owned_by(std::move(pod), owner);
}

Document pod_review(const Name& ns, const Document& pod) {
  return {{"request",
           {{"uid", "1"},
            {"requestKind", {{"version", "v1"}, {"kind", "Pod"}}},
            {"resource", {{"version", "v1"}, {"resource", "pods"}}},
            {"namespace", ns.view()},
            {"operation", "CREATE"},
            {"object", pod}}}};
}

}  // namespace plumb::e2e
