#include "tests/sandbox/load.hpp"

#include "tests/load/paths.hpp"
#include "tests/sandbox/pod.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

Document succeeding_command() { return {load::program, "--probe"}; }

/// Replaces the item of that name, if there is one.
void put_named(Document& list, const Document& item) {
  for (auto& present : list) {
    if (present["name"] != item["name"]) continue;
    present = item;
    return;
  }
  list.push_back(item);
}

void set_command(Document& container, const Document& command) {
  container["image"] = load_image;
  container["imagePullPolicy"] = "Never";
  container["command"] = command;
  container.erase("args");
}

void run_load(Document& container) {
  set_command(container, {load::program, container.at("name")});
  put_named(container["volumeMounts"], {{"name", "load-pod"}, {"mountPath", load::pod_folder}});
  put_named(container["volumeMounts"],
            {{"name", "load-apps"}, {"mountPath", load::apps_folder}, {"readOnly", true}});
}

void add_load_volumes(Document& volumes) {
  const auto item = [](std::string_view file, std::string_view field_path) {
    return Document{{"path", file}, {"fieldRef", {{"fieldPath", field_path}}}};
  };
  const Document items{item("annotations", "metadata.annotations"),
                       item("namespace", "metadata.namespace"),
                       item("app", "metadata.labels['app']")};
  put_named(volumes, {{"name", "load-pod"}, {"downwardAPI", {{"items", items}}}});
  put_named(volumes, {{"name", "load-apps"}, {"hostPath", {{"path", load::apps_folder}}}});
}

// A readiness probe would go on for ever, and each run of one is dear under emulation.
void delay_readiness(Document& container, Duration delay) {
  container.emplace(
      "startupProbe",
      Document{{"exec", {{"command", succeeding_command()}}},
               {"initialDelaySeconds", std::chrono::ceil<std::chrono::seconds>(delay).count()},
               {"periodSeconds", 1},
               {"timeoutSeconds", 60}});
}

Duration ready_after_of(const Document& pod_template) {
  const auto annotations = field(pod_template, "/metadata/annotations");
  if (!annotations.contains(ready_after_annotation)) return {};
  return must(kube::parse_duration(annotations[ready_after_annotation].get<std::string>()));
}

}  // namespace

Document runnable(Document pod_template) {
  const auto ready_after = ready_after_of(pod_template);
  auto& spec = pod_template["spec"];
  for (auto& container : spec["containers"]) {
    run_load(container);
    if (ready_after > 0s) delay_readiness(container, ready_after);
  }
  if (spec.contains("initContainers")) {
    for (auto& container : spec["initContainers"]) {
      const bool is_sidecar = field(container, "/restartPolicy") == "Always";
      is_sidecar ? run_load(container) : set_command(container, succeeding_command());
    }
  }
  add_load_volumes(spec["volumes"]);
  // With these a real pod starts sooner.
  spec.emplace("hostNetwork", true);
  spec.emplace("automountServiceAccountToken", false);
  return pod_template;
}

}  // namespace plumb::sandbox
