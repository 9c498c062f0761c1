#include "tests/sandbox/simulated/simulated_nodes.hpp"

#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

/// Sorts before any real time, so that repeated calls for one pod merge in the agenda.
constexpr Time at_once{};

Document node_object(const Name& name, const NodeOptions& options) {
  Document room{{"pods", "10000"}};
  for (const auto resource : all_resources) {
    room[name_of(resource)] = kube::quantity_of(resource, options.allocatable[resource]).str();
  }
  return {{"metadata",
           {{"name", name.view()},
            {"labels", {{"kubernetes.io/hostname", name.view()}, {"kubernetes.io/os", "linux"}}}}},
          {"status",
           {{"capacity", room},
            {"allocatable", room},
            {"conditions", Document::array({{{"type", "Ready"}, {"status", "True"}}})}}}};
}

}  // namespace

SimulatedNodes::SimulatedNodes(const Client& client, PodMirror& pods, NodeOptions options)
    : client_(client),
      pods_(pods),
      options_(options),
      subscription_(pods.subscribe([this](const kube::ObjectKey& pod) { look_at(pod, at_once); })),
      worker_([this](const std::stop_token& stop) {
        while (const auto pod = await_next(stop)) tend(*pod);
      }) {
  for (int index = 0; index < options_.count; ++index) {
    client_.create("/api/v1/nodes", node_object(node_name(index), options_));
  }
}

void SimulatedNodes::set_usage(const kube::ObjectKey& app, std::string_view usage) {
  {
    const std::scoped_lock lock{mutex_};
    usage_by_app_[app] = must(parse_usage(usage));
  }
  for (const auto& pod : pods_.in(app.ns)) look_at(pod->meta.key, at_once);
}

std::optional<UsageReading> SimulatedNodes::read_usage(const PodPtr& pod) const {
  if (!pod->started || !pod->is_live()) return std::nullopt;
  UsageReading reading{now(), 15s};
  const auto used = with_usage(pod);
  for (auto [name, run] : used->runs) {
    // No container is ever seen above its memory limit: it is killed first.
    const auto& limit = pod->find(name)->current().limits.memory;
    if (run.usage.memory && limit) run.usage.memory = std::min(run.usage.memory, limit);
    if (run.usage != kube::ResourceList{}) reading.containers[name] = run.usage;
  }
  return reading.containers.empty() ? std::nullopt : std::optional{reading};
}

std::optional<Cgroup> SimulatedNodes::cgroup(const Pod& pod, const Name& container) const {
  const auto* const found = pod.find(container);
  if (!found) return std::nullopt;
  Cgroup cgroup;
  for (const auto resource : all_resources) {
    if (const auto& limit = found->current().limits[resource])
      cgroup.limits[resource] = kube::amount_of(resource, *limit);
  }
  return cgroup;
}

PodPtr SimulatedNodes::with_usage(PodPtr pod) const {
  const std::scoped_lock lock{mutex_};
  const Name app{pod->labels.find("app").value_or("")};
  const auto usage = usage_by_app_.find({pod->meta.key.ns, app});
  if (usage == usage_by_app_.end()) return pod;
  auto changed = std::make_shared<Pod>(*pod);
  for (auto& [container, run] : changed->runs) run.usage = usage->second;
  return changed;
}

void SimulatedNodes::look_at(const kube::ObjectKey& pod, Time when) {
  const std::scoped_lock lock{mutex_};
  agenda_.emplace(when, pod);
  agenda_changed_.notify_one();
}

std::optional<kube::ObjectKey> SimulatedNodes::await_next(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  const auto first_due = [&] { return agenda_.empty() ? Time::max() : agenda_.begin()->first; };
  while (!stop.stop_requested()) {
    const auto due = first_due();
    if (due <= now()) return agenda_.extract(agenda_.begin()).value().second;
    agenda_changed_.wait_until(lock, stop, std::min(due, now() + 1h),
                               [&] { return first_due() < due; });
  }
  return std::nullopt;
}

void SimulatedNodes::tend(const kube::ObjectKey& key) {
  const auto pod = pods_.find(key);
  if (!pod) return;
  auto step = next_step(*with_usage(pod), options_, now());
  if (step.look_again != Time::max()) look_at(key, step.look_again);
  if (!step.request) return;

  // After a success, a conflict or a deletion, the watch brings the pod round again.
  const auto response = client_.send(std::move(*step.request));
  if (response.is_transient()) {
    look_at(key, now() + 500ms);
  } else if (!response.ok() && !response.is_conflict() && !response.is_not_found()) {
    fmt::print(stderr, "the node cannot run pod {}: {}\n", key, response.body);
  }
}

}  // namespace plumb::sandbox
