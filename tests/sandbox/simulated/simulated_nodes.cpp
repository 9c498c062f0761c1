#include "tests/sandbox/simulated/simulated_nodes.hpp"

#include <algorithm>

#include "tests/sandbox/simulated/cgroups.hpp"
#include "tests/sandbox/simulated/pressure.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

constexpr Duration pause_after_a_failed_request = 500ms;

Document node_object(const std::string& name, const NodeOptions& options) {
  Document room{{"pods", "10000"}, {"ephemeral-storage", "100Gi"}};
  for (const auto resource : all_resources) {
    room[name_of(resource)] = kube::quantity_of(resource, options.allocatable[resource]).str();
  }
  return {{"metadata",
           {{"name", name},
            {"labels", {{"kubernetes.io/hostname", name}, {"kubernetes.io/os", "linux"}}}}},
          {"status",
           {{"capacity", room},
            {"allocatable", room},
            {"conditions", Document::array({{{"type", "Ready"}, {"status", "True"}}})}}}};
}

SimulatedNode decode_simulated_node(Document object) {
  SimulatedNode node;
  for (const auto resource : all_resources) {
    const auto& room = object["status"]["allocatable"][name_of(resource)];
    if (room.is_null()) continue;
    node.allocatable[resource] =
        kube::amount_of(resource, must(kube::Quantity::parse(room.get<std::string>())));
  }
  const auto& refusal = object["metadata"]["annotations"][refuses_resizes_annotation];
  if (!refusal.is_null()) node.refusal = refusal;
  return node;
}

kube::Request status_patch(const Pod& pod, const Document& status) {
  const Document patch{{"metadata", {{"uid", pod.meta.uid.view()}}}, {"status", status}};
  return {.method = kube::Method::patch,
          .path = kube::kinds::pod.path(pod.meta.key, "status"),
          .body = patch.dump(),
          .content_type = kube::media::strategic_patch};
}

kube::Request final_deletion(const Pod& pod) {
  const Document options{{"gracePeriodSeconds", 0},
                         {"preconditions", {{"uid", pod.meta.uid.view()}}}};
  return {.method = kube::Method::remove,
          .path = kube::kinds::pod.path(pod.meta.key),
          .body = options.dump()};
}

}  // namespace

SimulatedNodes::SimulatedNodes(const Client& client, PodMirror& pods, NodeOptions options)
    : client_(client),
      pods_(pods),
      options_(options),
      agenda_([this](const kube::ObjectKey& pod) { tend(pod); }),
      subscription_(
          pods.subscribe([this](const kube::ObjectKey& pod) { agenda_.look_at(pod, now()); })) {
  for (int index = 0; index < options_.count; ++index) {
    client_.create(kube::kinds::node.path(), node_object(fmt::format("node-{}", index), options_));
  }
}

void SimulatedNodes::set_usage(const kube::ObjectKey& app, std::string_view usage) {
  const std::scoped_lock lock{mutex_};
  usage_by_app_[app] = must(parse_usage(usage));
  for (const auto& pod : pods_.in(app.ns)) agenda_.look_at(pod->meta.key, now());
}

std::optional<UsageReading> SimulatedNodes::read_usage(const PodPtr& pod) const {
  const std::scoped_lock lock{mutex_};
  const auto* const state = state_of(*pod);
  if (!state) return std::nullopt;
  const auto count_ready_pods = [&] {
    return std::ranges::count_if(pods_.in(pod->meta.key.ns), [&](const PodPtr& other) {
      return other->is_ready() && other->labels.find("app") == pod->labels.find("app");
    });
  };
  const UsageReading reading{now(), 15s, measure_usage(*state, count_ready_pods)};
  return reading.containers.empty() ? std::nullopt : std::optional{reading};
}

std::optional<Cgroup> SimulatedNodes::cgroup(const Pod& pod, const Name& container) const {
  const std::scoped_lock lock{mutex_};
  const auto* const state = state_of(pod);
  if (!state || state->has_stopped) return std::nullopt;
  if (container.empty()) return state->cgroup;
  const auto found = std::ranges::find(state->containers, container, &ContainerState::name);
  if (found == state->containers.end() || !found->is_alive()) return std::nullopt;
  return container_cgroup(*state, found->running()->actuated);
}

void SimulatedNodes::tend(const kube::ObjectKey& key) {
  const auto pod = pods_.find(key);
  if (!pod) {
    forget_if_gone(key);
    return;
  }
  const auto node = find_node(pod);
  const bool has_stopped = !node || run_pod(pod, *node);
  if (has_stopped && pod->meta.deleting && !pod->released) send_for(key, final_deletion(*pod));
}

// The mirror is also empty for a while after its watch has broken.
void SimulatedNodes::forget_if_gone(const kube::ObjectKey& key) {
  if (client_.send({.path = kube::kinds::pod.path(key)}).is_not_found()) {
    const std::scoped_lock lock{mutex_};
    states_.erase(key);
  } else {
    agenda_.look_at(key, now() + pause_after_a_failed_request);
  }
}

std::optional<SimulatedNode> SimulatedNodes::find_node(const PodPtr& pod) {
  if (pod->node.empty()) return std::nullopt;
  {
    const std::scoped_lock lock{mutex_};
    if (const auto known = nodes_.find(pod->node); known != nodes_.end()) return known->second;
  }
  const auto response = client_.send({.path = kube::kinds::node.path({.name = pod->node}, "")});
  if (response.is_transient()) agenda_.look_at(pod->meta.key, now() + pause_after_a_failed_request);
  if (!response.ok()) return std::nullopt;
  const std::scoped_lock lock{mutex_};
  return nodes_[pod->node] = decode_simulated_node(Document::parse(response.body));
}

bool SimulatedNodes::run_pod(const PodPtr& pod, const SimulatedNode& node) {
  const auto& key = pod->meta.key;
  std::unique_lock lock{mutex_};
  if (!state_of(*pod)) {
    if (!pod->is_live()) return true;
    states_[key] = admit_pod(pod, now());
  }
  // Only the thread that tends a pod removes its state.
  auto& state = states_.at(key);
  state.pod = with_usage(pod);
  auto sync = sync_pod(state, node, residents_of(pod->node), now());
  if (sync.look_again) agenda_.look_at(key, *sync.look_again);
  if (options_.evicts_under_pressure) {
    if (auto* const victim = choose_pressure_victim(node, residents_of(pod->node))) {
      sync.events.push_back(evict_for_memory(*victim, now()));
      agenda_.look_at(victim->pod->meta.key, now());
    }
  }
  lock.unlock();

  // As with a real kubelet, an event may come before the status that it tells of, or be lost.
  for (const auto& event : sync.events) {
    const Name ns{event["involvedObject"].value("namespace", "")};
    client_.send(
        {.method = kube::Method::post, .path = kube::kinds::event.path(ns), .body = event.dump()});
  }
  if (sync.status && !send_for(key, status_patch(*pod, *sync.status))) return false;
  lock.lock();
  if (sync.status) state.written = std::move(*sync.status);
  const auto phase = field(state.written, "/phase");
  return phase == "Succeeded" || phase == "Failed";
}

bool SimulatedNodes::send_for(const kube::ObjectKey& pod, kube::Request request) {
  const auto response = client_.send(std::move(request));
  if (response.is_transient() || response.is_conflict()) {
    agenda_.look_at(pod, now() + pause_after_a_failed_request);
  } else if (!response.ok() && !response.is_not_found()) {
    fmt::print(stderr, "the node cannot run pod {}: {}\n", pod, response.body);
  }
  return response.ok();
}

PodPtr SimulatedNodes::with_usage(PodPtr pod) const {
  const Name app{pod->labels.find("app").value_or("")};
  const auto usage = usage_by_app_.find({pod->meta.key.ns, app});
  if (usage == usage_by_app_.end()) return pod;
  auto changed = std::make_shared<Pod>(*pod);
  for (auto& [container, behaviour] : changed->behaviours) behaviour.usage = usage->second;
  return changed;
}

const PodState* SimulatedNodes::state_of(const Pod& pod) const {
  const auto found = states_.find(pod.meta.key);
  const bool is_it = found != states_.end() && found->second.pod->meta.uid == pod.meta.uid;
  return is_it ? &found->second : nullptr;
}

Residents SimulatedNodes::residents_of(const Name& node) {
  Residents residents;
  for (auto& [key, state] : states_) {
    if (state.pod->node == node && !state.has_stopped) residents.push_back(&state);
  }
  return residents;
}

}  // namespace plumb::sandbox
