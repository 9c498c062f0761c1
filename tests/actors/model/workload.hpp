#pragma once

#include "kube/base/resources.hpp"
#include "tests/actors/model/store.hpp"

namespace plumb::model {

/// Millicores and bytes.
using Size = PerResource<Amount>;

constexpr Amount mebibytes(std::int64_t count) { return {count << 20}; }

/// From a change until a controller has answered it.
inline constexpr Duration controllers_take = 50ms;

/// A Deployment, StatefulSet, DaemonSet or CronJob with one container, `app`, and a VPA of the
/// same name. All its objects have the label `app=NAME`.
struct Workload {
  /// What a replica uses at a time since the origin.
  using Usage = std::function<Size(int replica, Duration elapsed)>;

  static Usage steady(Size size) {
    return [size](int, Duration) { return size; };
  }

  std::string name = "web";
  int replicas = 2;
  std::string mode = "Off";
  Size requests{{100}, mebibytes(100)};
  Usage usage = steady({{500}, mebibytes(600)});
  /// How long a pod takes to become Ready, and a resize to come into force.
  Duration start_time = 5s;
  /// As if a later webhook set the requests back.
  bool resets_requests = false;
  /// A pod that requests more CPU finds no node.
  std::optional<Amount> most_cpu_scheduled;
  /// Names must differ even across namespaces. A CronJob is always in the default one.
  std::string ns = "shop";

  const kube::Kind* kind = &kube::kinds::deployment;
  /// Set by `Workloads::demand`.
  Amount least_cpu;
  /// `minReadySeconds`.
  std::chrono::seconds min_ready{};
  /// For a StatefulSet: `OrderedReady`, or else `Parallel`.
  bool is_ordered = false;
  /// For a StatefulSet or a DaemonSet: `OnDelete`, or else `RollingUpdate`.
  bool updates_on_delete = false;
  /// Of a StatefulSet's `RollingUpdate`.
  int partition = 0;
  /// `RestartContainer`, for both resources.
  bool restarts_on_resize = false;
  /// Of its PodDisruptionBudget, if it has one.
  std::optional<int> min_available;
  /// How many nodes are for it alone. With none it runs on `node`, which always takes its pods. A
  /// DaemonSet needs one for each replica.
  int own_nodes = 0;
  /// Zero for none.
  Size limits;
  /// Its VPA will have a proportional rule.
  bool is_add_on = false;
  /// Its environment has its memory limit.
  bool reads_memory_limit = false;
};

/// One version of a workload's pod template.
struct Template {
  int number = 0;
  /// Its pods never become Ready.
  bool is_bad = false;

  auto operator<=>(const Template&) const = default;
};

/// An object that has the workload's label.
inline Document labelled(const Workload& workload) {
  return {{"metadata", {{"labels", {{"app", workload.name}}}}}};
}

inline Document resources_of(const Size& requests, const Size& limits) {
  auto resources = Document::object();
  for (const auto& [side, size] : {std::pair{"requests", requests}, {"limits", limits}}) {
    if (size.cpu.value > 0) resources[side]["cpu"] = fmt::format("{}m", size.cpu.value);
    if (size.memory.value > 0) resources[side]["memory"] = std::to_string(size.memory.value);
  }
  return resources;
}

/// For a `targetRef` or an owner reference.
inline Document reference_to(const kube::Kind& kind, const std::string& name) {
  return {{"apiVersion", kind.api_version()}, {"kind", kind.name}, {"name", name}};
}

inline Document owned_by(const kube::Kind& kind, const std::string& name, Document object) {
  auto& reference = object["metadata"]["ownerReferences"][0] = reference_to(kind, name);
  reference["controller"] = true;
  return object;
}

}  // namespace plumb::model
