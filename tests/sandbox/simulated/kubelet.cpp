#include "tests/sandbox/simulated/kubelet.hpp"

#include <algorithm>

#include "tests/sandbox/simulated/cgroups.hpp"
#include "tests/sandbox/simulated/pod_status.hpp"
#include "tests/sandbox/simulated/resize.hpp"

namespace plumb::sandbox {
namespace {

using kube::ContainerRole;

constexpr Duration sync_period = 100ms;
constexpr Duration time_to_notice_a_kill = 500ms;
constexpr Duration time_to_restart = 300ms;
constexpr Duration first_back_off = 2s;
constexpr int back_off_growth = 4;
constexpr Duration longest_back_off = 30s;
/// A run of this length ends a crash loop.
constexpr Duration sound_run = 2min;
/// A real kubelet now and then removes a dead container before it has reported it as `lastState`.
constexpr std::int64_t restarts_for_each_lost_state = 5;

bool is_restarted(const PodState& state, const ContainerState& container) {
  if (state.has_stopped || container.role == ContainerRole::init) return false;
  return container.role == ContainerRole::sidecar || state.pod->restarts_containers;
}

void kill_on_demand(PodState& state, Time now) {
  auto& first = *std::ranges::find(state.containers, ContainerRole::app, &ContainerState::role);
  if (state.pod->killed_after == 0s || first.restarts > 0 || !first.is_alive()) return;
  first.running()->since = now - state.pod->killed_after;
  first.running()->killed = now;
}

void observe_container(const PodState& state, ContainerState& container, Time now) {
  if (auto* const exited = std::get_if<Exited>(&container.run)) {
    exited->shows_back_off |= is_restarted(state, container) && container.back_off > 0s &&
                              now >= exited->noticed + first_back_off;
  }
  auto* const run = container.running();
  if (!run) return;
  if (run->killed && now >= *run->killed + time_to_notice_a_kill) {
    if (*run->killed - run->since >= sound_run) container.back_off = {};
    container.run = Exited{{"OOMKilled", 137, run->since, *run->killed}, now};
    return;
  }
  const auto startup = state.pod->behaviours.at(container.name).startup;
  run->has_started |= !startup || (!run->killed && now >= run->since + *startup);
  run->is_ready = run->has_started && now >= run->since + state.pod->ready_after;
}

void observe_readiness(PodState& state, Time now) {
  const bool is_ready = std::ranges::all_of(state.containers, [](const ContainerState& container) {
    return container.role == ContainerRole::init ||
           (container.running() && container.running()->is_ready);
  });
  if (std::exchange(state.is_ready, is_ready) != is_ready) state.readiness_changed = now;
}

bool is_due_to_restart(const PodState& state, const ContainerState& container, Time now) {
  const auto* const exited = std::get_if<Exited>(&container.run);
  if (!exited || !is_restarted(state, container)) return false;
  return container.back_off == 0s ||
         (exited->shows_back_off && now >= exited->exit.finished + container.back_off);
}

void restart_container(ContainerState& container, Time now) {
  container.previous = std::get<Exited>(container.run).exit;
  if (++container.restarts % restarts_for_each_lost_state == 0) container.previous.reset();
  container.back_off =
      std::clamp(container.back_off * back_off_growth, first_back_off, longest_back_off);
  container.run = Running{now, container.allocated};
}

/// No container is created until the sidecars before it have passed their startup probes.
void start_containers(PodState& state, Time now) {
  bool may_create = true;
  for (auto& container : state.containers) {
    if (is_due_to_restart(state, container, now)) {
      restart_container(container, now);
      state.busy_until = now + time_to_restart;
    } else if (may_create && std::holds_alternative<Uncreated>(container.run)) {
      if (container.role == ContainerRole::init) {
        container.run = Exited{{"Completed", 0, now, now}, now};
      } else {
        container.run = Running{now, container.allocated};
      }
    }
    if (container.role == ContainerRole::sidecar) {
      may_create &= container.running() && container.running()->has_started;
    }
  }
}

bool has_to_stop(const PodState& state) {
  const auto may_run = [&](const ContainerState& container) {
    return container.role == ContainerRole::app &&
           (!std::holds_alternative<Exited>(container.run) || is_restarted(state, container));
  };
  return state.pod->meta.deleting || !state.eviction.empty() ||
         std::ranges::none_of(state.containers, may_run);
}

/// A server exits cleanly when it is told to stop. The process of a Job does not.
Exit exit_on_stop(const PodState& state, const Running& run, Time now) {
  if (!state.eviction.empty()) return {"ContainerStatusUnknown", 137};
  if (run.killed && *run.killed <= now) return {"OOMKilled", 137, run.since, *run.killed};
  const auto& owner = state.pod->controller;
  if (owner && owner->kind == "Job") return {"Error", 143, run.since, now};
  return {"Completed", 0, run.since, now};
}

void stop_pod(PodState& state, Time now) {
  for (auto& container : state.containers) {
    if (const auto* const run = container.running())
      container.run = Exited{exit_on_stop(state, *run, now), now};
  }
  state.resize_pending.reset();
  state.resize_in_progress.reset();
  state.has_stopped = true;
}

bool is_at_rest(const PodState& state) {
  return state.is_ready && !state.resize_pending && !state.resize_in_progress &&
         std::ranges::all_of(state.containers, [](const ContainerState& container) {
           return container.role == ContainerRole::init || container.is_alive();
         });
}

}  // namespace

PodState admit_pod(PodPtr pod, Time now) {
  PodState state{.pod = std::move(pod), .admitted = now, .readiness_changed = now};
  state.generation = state.pod->meta.generation;
  for (const auto& container : state.pod->containers) {
    state.containers.push_back({container.name, container.role, container.spec});
  }
  std::ranges::stable_partition(
      state.containers, [](const ContainerState& one) { return one.role != ContainerRole::app; });
  state.cgroup = allocated_cgroup(state);
  return state;
}

Sync sync_pod(PodState& state, const SimulatedNode& node, const Residents& residents, Time now) {
  kill_on_demand(state, now);
  kill_greedy_containers(state, now);
  if (now < state.busy_until) return {.look_again = state.busy_until};

  Sync sync;
  for (auto& container : state.containers) observe_container(state, container, now);
  observe_readiness(state, now);
  if (!state.has_stopped) answer_resize(state, node, residents, now);
  if (state.resize_in_progress && !awaits_actuation(state)) {
    state.resize_in_progress.reset();
    sync.events.push_back(
        encode_pod_event(*state.pod, "Normal", "ResizeCompleted", "Pod resize completed", now));
  }
  if (auto status = encode_pod_status(state); status != state.written) {
    sync.status = std::move(status);
  }
  if (state.has_stopped) return sync;

  if (has_to_stop(state)) {
    stop_pod(state, now);
    sync.look_again = now;
    return sync;
  }
  if (state.resize_in_progress) {
    actuate_resize(state, now);
    state.busy_until = now + sync_period;
  }
  start_containers(state, now);
  kill_greedy_containers(state, now);
  if (!is_at_rest(state)) sync.look_again = now + sync_period;
  return sync;
}

}  // namespace plumb::sandbox
