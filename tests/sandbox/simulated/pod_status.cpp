#include "tests/sandbox/simulated/pod_status.hpp"

#include <algorithm>

namespace plumb::sandbox {
namespace {

Document encode_resource_list(const kube::ResourceList& list) {
  Document encoded;
  for (const auto resource : all_resources) {
    if (list[resource]) encoded[name_of(resource)] = list[resource]->str();
  }
  return encoded;
}

/// What the runtime says of a running container, and else only what is allocated.
kube::Requirements reported_resources(const Pod& pod, const ContainerState& container) {
  if (!container.running()) return container.allocated;
  auto resources = container.running()->actuated;
  if (!pod.pod_level || resources.limits == kube::ResourceList{}) return resources;
  for (const auto resource : all_resources) {
    if (!resources.limits[resource]) resources.limits[resource] = pod.pod_level->limits[resource];
  }
  return resources;
}

Document encode_exit(const Exit& exit) {
  Document terminated{{"reason", exit.reason}, {"exitCode", exit.code}};
  if (exit.started) {
    terminated["startedAt"] = kube::format_time(*exit.started);
    terminated["finishedAt"] = kube::format_time(exit.finished);
  }
  return {{"terminated", terminated}};
}

Document encode_container_status(const Pod& pod, const ContainerState& container) {
  const auto* const run = container.running();
  Document status{{"name", container.name.view()},
                  {"ready", run && run->is_ready},
                  {"started", run && run->has_started},
                  {"restartCount", container.restarts}};
  if (std::holds_alternative<Uncreated>(container.run)) {
    status["state"]["waiting"]["reason"] = "ContainerCreating";
    return status;
  }

  const auto resources = reported_resources(pod, container);
  status["allocatedResources"] = encode_resource_list(container.allocated.requests);
  status["resources"] = {{"requests", encode_resource_list(resources.requests)},
                         {"limits", encode_resource_list(resources.limits)}};
  if (container.previous) status["lastState"] = encode_exit(*container.previous);
  if (run) {
    status["state"]["running"]["startedAt"] = kube::format_time(run->since);
    return status;
  }
  const auto& exited = std::get<Exited>(container.run);
  status[exited.shows_back_off ? "lastState" : "state"] = encode_exit(exited.exit);
  if (exited.shows_back_off) status["state"]["waiting"]["reason"] = "CrashLoopBackOff";
  return status;
}

Document encode_pod_condition(std::string_view type, bool holds, Time since) {
  return {{"type", type},
          {"status", holds ? "True" : "False"},
          {"lastTransitionTime", kube::format_time(since)}};
}

Document encode_resize_condition(std::string_view type,
                                 const std::optional<ResizeCondition>& resize) {
  if (!resize) return {{"type", type}, {"$patch", "delete"}};
  auto condition = encode_pod_condition(type, true, resize->since);
  condition["reason"] = resize->reason;
  condition["message"] = resize->message;
  condition["observedGeneration"] = resize->generation;
  return condition;
}

std::string_view phase_of(const PodState& state) {
  const auto has_succeeded = [](const ContainerState& container) {
    const auto* const exited = std::get_if<Exited>(&container.run);
    return exited && exited->exit.code == 0;
  };
  if (state.has_stopped)
    return std::ranges::all_of(state.containers, has_succeeded) ? "Succeeded" : "Failed";
  const bool is_pending = std::ranges::any_of(state.containers, [](const ContainerState& one) {
    return std::holds_alternative<Uncreated>(one.run);
  });
  return is_pending ? "Pending" : "Running";
}

bool is_initialized(const PodState& state) {
  return state.containers.front().role == kube::ContainerRole::app || phase_of(state) != "Pending";
}

}  // namespace

Document encode_pod_status(const PodState& state) {
  Document status{
      {"phase", phase_of(state)},
      {"observedGeneration", state.generation},
      {"startTime", kube::format_time(state.admitted)},
      {"conditions",
       {encode_pod_condition("Initialized", is_initialized(state), state.admitted),
        encode_pod_condition("ContainersReady", state.is_ready, state.readiness_changed),
        encode_pod_condition("Ready", state.is_ready, state.readiness_changed),
        encode_resize_condition("PodResizePending", state.resize_pending),
        encode_resize_condition("PodResizeInProgress", state.resize_in_progress)}}};
  for (const auto& container : state.containers) {
    const bool is_app = container.role == kube::ContainerRole::app;
    status[is_app ? "containerStatuses" : "initContainerStatuses"].push_back(
        encode_container_status(*state.pod, container));
  }
  if (state.has_stopped && !state.eviction.empty()) {
    status["reason"] = "Evicted";
    status["message"] = state.eviction;
    auto disruption = encode_pod_condition("DisruptionTarget", true, state.readiness_changed);
    disruption["reason"] = "TerminationByKubelet";
    status["conditions"].push_back(disruption);
  }
  return status;
}

Document encode_pod_event(const Pod& pod, std::string_view type, std::string_view reason,
                          std::string_view message, Time now) {
  const auto& [ns, name] = pod.meta.key;
  return {{"metadata", {{"generateName", name.str() + "."}}},
          {"involvedObject",
           {{"apiVersion", "v1"},
            {"kind", "Pod"},
            {"namespace", ns.view()},
            {"name", name.view()},
            {"uid", pod.meta.uid.view()}}},
          {"type", type},
          {"reason", reason},
          {"message", message},
          {"source", {{"component", "kubelet"}, {"host", pod.node.view()}}},
          {"firstTimestamp", kube::format_time(now)},
          {"lastTimestamp", kube::format_time(now)},
          {"count", 1}};
}

}  // namespace plumb::sandbox
