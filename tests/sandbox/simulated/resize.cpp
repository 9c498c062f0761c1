#include "tests/sandbox/simulated/resize.hpp"

#include <algorithm>

#include "tests/sandbox/simulated/cgroups.hpp"

namespace plumb::sandbox {
namespace {

/// A kubelet checks and changes memory first.
constexpr std::array memory_then_cpu{Resource::memory, Resource::cpu};

const kube::Requirements& spec_of(const PodState& state, const ContainerState& container) {
  return state.pod->find(container.name)->spec;
}

/// What the pod takes of its node, if `resources_of` gives each container's resources.
std::int64_t pod_request(const PodState& state, Resource resource, const auto& resources_of) {
  const auto overhead = state.pod->overhead[resource].value;
  if (const auto& whole = state.pod->pod_level; whole && whole->requests[resource]) {
    return overhead + kube::amount_in(whole->requests, resource).value;
  }
  std::int64_t sum = 0;
  std::int64_t largest_init = 0;
  for (const auto& container : state.containers) {
    const auto request = kube::amount_in(resources_of(container).requests, resource).value;
    if (container.role == kube::ContainerRole::init) {
      largest_init = std::max(largest_init, sum + request);
    } else {
      sum += request;
    }
  }
  return overhead + std::max(sum, largest_init);
}

std::optional<ResizeCondition> refusal_of(const PodState& state, const SimulatedNode& node,
                                          const Residents& residents) {
  if (!node.refusal.empty()) return ResizeCondition{"Infeasible", node.refusal};
  std::optional<ResizeCondition> deferral;
  for (const auto resource : memory_then_cpu) {
    const auto capacity = node.allocatable[resource].value;
    const auto requested = pod_request(state, resource, [&](const ContainerState& container) {
      return spec_of(state, container);
    });
    if (requested > capacity) {
      return ResizeCondition{
          "Infeasible",
          fmt::format("Node didn't have enough capacity: {}, requested: {}, capacity: {}",
                      name_of(resource), requested, capacity)};
    }
    std::int64_t used = 0;
    for (const auto* other : residents) {
      if (other != &state)
        used += pod_request(*other, resource, std::mem_fn(&ContainerState::allocated));
    }
    if (requested + used <= capacity) continue;
    deferral = {
        "Deferred",
        fmt::format("Node didn't have enough resource: {}, requested: {}, used: {}, capacity: {}",
                    name_of(resource), requested, used, capacity)};
  }
  return deferral;
}

void allocate_spec(PodState& state, Time now) {
  for (auto& container : state.containers) {
    const auto& spec = spec_of(state, container);
    if (std::exchange(container.allocated, spec) != spec) container.back_off = {};
  }
  state.resize_in_progress = {.generation = state.generation, .since = now};
}

bool lags_in(const ContainerState& container, Resource resource) {
  const auto* const run = container.running();
  return run && (run->actuated.requests[resource] != container.allocated.requests[resource] ||
                 run->actuated.limits[resource] != container.allocated.limits[resource]);
}

/// Returns whether there were any.
bool stop_containers_that_must_restart(PodState& state, Time now) {
  bool has_stopped = false;
  for (auto& container : state.containers) {
    const auto must_restart = [&](Resource resource) {
      return state.pod->find(container.name)->restarts_on_resize[resource] &&
             lags_in(container, resource);
    };
    if (!std::ranges::any_of(all_resources, must_restart)) continue;
    const auto run = *container.running();
    container.run =
        Exited{run.killed ? Exit{"OOMKilled", 137, run.since, std::min(*run.killed, now)}
                          : Exit{"Completed", 0, run.since, now},
               now};
    container.back_off = {};
    has_stopped = true;
  }
  return has_stopped;
}

/// Empty if no memory limit would fall to what is in use.
std::string complaint_about_memory_in_use(const PodState& state) {
  std::vector<std::string> complaints;
  const auto check = [&](std::string_view whose, const Cgroup& from, const Cgroup& to,
                         Amount used) {
    const auto& limit = to.limits.memory;
    if (!limit || used < *limit || (from.limits.memory && from.limits.memory <= limit)) return;
    complaints.push_back(
        fmt::format("attempting to set {} memory limit ({}) below current usage ({})", whose,
                    limit->value, used.value));
  };
  Amount total;
  for (const auto& container : state.containers) {
    total.value += memory_current(state, container).value;
  }
  check("pod", state.cgroup, allocated_cgroup(state), total);
  for (const auto& container : state.containers) {
    if (!container.is_alive()) continue;
    check(fmt::format("container {:?}", container.name.view()),
          container_cgroup(state, container.running()->actuated),
          container_cgroup(state, container.allocated), memory_current(state, container));
  }
  if (complaints.empty()) return {};
  if (complaints.size() == 1) return "cannot decrease memory limits: " + complaints.front();
  return fmt::format("cannot decrease memory limits: [{}]", fmt::join(complaints, ", "));
}

/// The pod's limit rises before its containers', and falls after them. Returns the error, if any.
std::string change_cgroups(PodState& state, Resource resource) {
  const auto wanted = allocated_cgroup(state).limits[resource];
  auto& pod_limit = state.cgroup.limits[resource];
  if (pod_limit && wanted > pod_limit) pod_limit = wanted;
  for (auto& container : state.containers) {
    if (!lags_in(container, resource)) continue;
    if (!container.is_alive())
      return "failed to update resources: cannot update a stopped container";
    auto& actuated = container.running()->actuated;
    actuated.requests[resource] = container.allocated.requests[resource];
    actuated.limits[resource] = container.allocated.limits[resource];
  }
  if (wanted) pod_limit = wanted;
  return {};
}

}  // namespace

void answer_resize(PodState& state, const SimulatedNode& node, const Residents& residents,
                   Time now) {
  if (state.generation != state.pod->meta.generation) {
    if (!state.answer_due) state.answer_due = now + (state.resize_pending ? 1s : 0s);
    if (now < *state.answer_due) return;
    state.answer_due.reset();
    state.generation = state.pod->meta.generation;
  }
  const auto before = std::exchange(state.resize_pending, std::nullopt);
  const auto is_allocated = [&](const ContainerState& container) {
    return container.allocated == spec_of(state, container);
  };
  if (std::ranges::all_of(state.containers, is_allocated)) return;
  state.resize_pending = refusal_of(state, node, residents);
  if (state.resize_pending) {
    state.resize_pending->generation = state.generation;
    state.resize_pending->since = before ? before->since : now;
  } else {
    allocate_spec(state, now);
  }
}

bool awaits_actuation(const PodState& state) {
  return std::ranges::any_of(state.containers, [](const ContainerState& container) {
    return lags_in(container, Resource::cpu) || lags_in(container, Resource::memory);
  });
}

void actuate_resize(PodState& state, Time now) {
  const bool restarts = stop_containers_that_must_restart(state, now);
  std::string error;
  for (const auto resource : memory_then_cpu) {
    const auto lags = [&](const ContainerState& container) { return lags_in(container, resource); };
    if (!restarts && std::ranges::none_of(state.containers, lags)) continue;
    if (resource == Resource::memory) error = complaint_about_memory_in_use(state);
    if (error.empty()) error = change_cgroups(state, resource);
  }
  state.resize_in_progress->reason = error.empty() ? "" : "Error";
  state.resize_in_progress->message = error;
}

}  // namespace plumb::sandbox
