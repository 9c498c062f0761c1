#include "tests/sandbox/simulated/kubelet.hpp"

#include <algorithm>

#include "tests/sandbox/client.hpp"

namespace plumb::sandbox {
namespace {

using kube::ResizeState;

bool fits(const Pod& pod, const PerResource<Amount>& room, const PerResource<Amount>& taken = {}) {
  return std::ranges::all_of(all_resources, [&](Resource resource) {
    auto wanted = taken[resource].value;
    for (const auto& container : pod.containers) {
      if (!pod.runs.contains(container.name)) continue;
      wanted += kube::amount_in(container.spec.requests, resource).value;
    }
    return wanted <= room[resource].value;
  });
}

void start_containers(Pod& pod, Time now) {
  pod.started = now;
  pod.phase = kube::PodPhase::running;
  for (auto& container : pod.containers.edit()) container.applied = container.spec;
  for (auto& [name, run] : pod.runs) run.started = now;
}

void restart_container(Pod& pod, Run& run, Time now) {
  run.started = now;
  ++run.restarts;
  pod.ready_since.reset();
}

bool resize_restarts(const kube::Container& container) {
  return std::ranges::any_of(all_resources, [&](Resource resource) {
    return container.restarts_on_resize[resource] &&
           (container.spec.requests[resource] != container.current().requests[resource] ||
            container.spec.limits[resource] != container.current().limits[resource]);
  });
}

void apply_resize(Pod& pod, const NodeOptions& nodes, Time now) {
  if (!fits(pod, nodes.allocatable, nodes.taken)) {
    const auto state =
        fits(pod, nodes.allocatable) ? ResizeState::deferred : ResizeState::infeasible;
    if (std::exchange(pod.resize, state) != state) pod.resize_since = now;
    return;
  }
  pod.resize = ResizeState::none;
  for (auto& container : pod.containers.edit()) {
    if (!pod.runs.contains(container.name)) continue;
    if (resize_restarts(container)) restart_container(pod, pod.runs[container.name], now);
    container.applied = container.spec;
  }
}

/// Returns when the next container is due to be killed.
Time kill_greedy_containers(Pod& pod, Time now) {
  auto next_kill = Time::max();
  for (auto& container : pod.containers.edit()) {
    if (!pod.runs.contains(container.name)) continue;
    auto& run = pod.runs[container.name];
    const auto& limit = container.current().limits.memory;
    if (!limit || run.usage.memory <= limit) continue;
    const Time due = run.started + std::min<Duration>((run.restarts + 1) * 2s, 30s);
    if (now < due) {
      next_kill = std::min(next_kill, due);
      continue;
    }
    container.oom_kill = {run.started, now, !pod.restarts_containers};
    if (pod.restarts_containers) {
      restart_container(pod, run, now);
    } else {
      pod.phase = kube::PodPhase::failed;
      pod.ready_since.reset();
    }
  }
  return next_kill;
}

/// Returns when the pod is due to become Ready.
Time probe_readiness(Pod& pod, Time now) {
  if (pod.ready_since || pod.has_finished()) return Time::max();
  Time last_start;
  for (const auto& [name, run] : pod.runs) last_start = std::max(last_start, run.started);
  // The status has lost the fraction of the second in which the container started.
  const Time due = pod.ready_after > 0s ? last_start + pod.ready_after + 1s : now;
  if (now < due) return due;
  pod.ready_since = now;
  return Time::max();
}

Document encode_resources(const kube::Requirements& requirements) {
  auto encoded = Document::object();
  for (const auto resource : all_resources) {
    const auto name = name_of(resource);
    if (const auto& value = requirements.requests[resource])
      encoded["requests"][name] = value->str();
    if (const auto& value = requirements.limits[resource]) encoded["limits"][name] = value->str();
  }
  return encoded;
}

Document encode_container(const Pod& pod, const kube::Container& container) {
  const auto& run = pod.runs.at(container.name);
  Document status{{"name", container.name.view()},
                  {"ready", pod.ready_since.has_value()},
                  {"started", !pod.has_finished()},
                  {"restartCount", run.restarts},
                  {"resources", encode_resources(container.current())},
                  {"state", {{"running", {{"startedAt", kube::format_time(run.started)}}}}}};
  if (const auto& kill = container.oom_kill) {
    status[kill->is_current_state ? "state" : "lastState"] = {
        {"terminated",
         {{"reason", "OOMKilled"},
          {"exitCode", 137},
          {"startedAt", kube::format_time(kill->started)},
          {"finishedAt", kube::format_time(kill->finished)}}}};
  }
  return status;
}

Document pod_condition(std::string_view type, bool holds, Time since,
                       std::string_view reason = {}) {
  return {{"type", type},
          {"status", holds ? "True" : "False"},
          {"reason", reason},
          {"lastTransitionTime", kube::format_time(since)}};
}

Document encode_resize_condition(const Pod& pod) {
  if (pod.resize == ResizeState::none) return {{"type", "PodResizePending"}, {"$patch", "delete"}};
  auto pending = pod_condition("PodResizePending", true, pod.resize_since,
                               pod.resize == ResizeState::deferred ? "Deferred" : "Infeasible");
  pending["observedGeneration"] = pod.meta.generation;
  return pending;
}

Document encode_running_status(const Pod& pod, Time now) {
  const bool ready = pod.ready_since.has_value();
  const auto since = pod.ready_since.value_or(now);
  Document status{{"phase", pod.has_finished() ? "Failed" : "Running"},
                  {"observedGeneration", pod.meta.generation},
                  {"startTime", kube::format_time(*pod.started)},
                  {"conditions",
                   {pod_condition("Initialized", true, *pod.started),
                    pod_condition("ContainersReady", ready, since),
                    pod_condition("Ready", ready, since), encode_resize_condition(pod)}}};
  for (const auto& container : pod.containers) {
    if (!pod.runs.contains(container.name)) continue;
    const bool is_app = container.role == kube::ContainerRole::app;
    status[is_app ? "containerStatuses" : "initContainerStatuses"].push_back(
        encode_container(pod, container));
  }
  return status;
}

kube::Request status_patch(const Pod& pod, const Document& status) {
  const Document patch{{"metadata", {{"resourceVersion", pod.meta.version}}}, {"status", status}};
  return {.method = kube::Method::patch,
          .path = kube::kinds::pod.path(pod.meta.key, "status"),
          .body = patch.dump(),
          .content_type = kube::media::strategic_patch};
}

Step finish_deletion(const Pod& pod) {
  if (pod.released) return {};
  const Document options{{"gracePeriodSeconds", 0},
                         {"preconditions", {{"uid", pod.meta.uid.view()}}}};
  return {kube::Request{.method = kube::Method::remove,
                        .path = kube::kinds::pod.path(pod.meta.key),
                        .body = options.dump()}};
}

Step run_pod(const Pod& pod, const NodeOptions& nodes, Time now) {
  auto next = pod;
  if (!next.started) start_containers(next, now);
  apply_resize(next, nodes, now);
  const auto next_kill = kill_greedy_containers(next, now);
  Step step{.look_again = std::min(next_kill, probe_readiness(next, now))};
  if (next.containers != pod.containers || next.runs != pod.runs || next.resize != pod.resize ||
      next.ready_since != pod.ready_since || pod.observed_generation != pod.meta.generation) {
    step.request = status_patch(pod, encode_running_status(next, now));
  }
  return step;
}

}  // namespace

Name node_name(int index) { return Name{fmt::format("node-{}", index)}; }

Step next_step(const Pod& pod, const NodeOptions& nodes, Time now) {
  if (pod.meta.deleting) return finish_deletion(pod);
  return pod.has_finished() || pod.node.empty() ? Step{} : run_pod(pod, nodes, now);
}

}  // namespace plumb::sandbox
