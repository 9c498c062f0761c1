#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tests/sandbox/client.hpp"
#include "tests/sandbox/nodes.hpp"

// What a simulated node knows of a pod. The pod's status follows from this, and is never read back.
namespace plumb::sandbox {

/// How a run of a container ended.
struct Exit {
  /// Names static text.
  std::string_view reason;
  int code = 0;
  /// Nothing if the kubelet has lost track of the container.
  std::optional<Time> started;
  Time finished;
};

struct Uncreated {};

/// As far as the kubelet knows.
struct Running {
  Time since;
  /// What the runtime was last told.
  kube::Requirements actuated;
  /// Set once the kernel has killed it. The kubelet notices a little later.
  std::optional<Time> killed;
  /// It has passed its startup probe, or has none.
  bool has_started = false;
  bool is_ready = false;
};

struct Exited {
  Exit exit;
  Time noticed;
  bool shows_back_off = false;
};

struct ContainerState {
  Name name;
  kube::ContainerRole role = kube::ContainerRole::app;
  kube::Requirements allocated;
  std::variant<Uncreated, Running, Exited> run;
  std::optional<Exit> previous;
  std::int64_t restarts = 0;
  /// From the end of a run until the next may start.
  Duration back_off{};

  Running* running() { return std::get_if<Running>(&run); }
  const Running* running() const { return std::get_if<Running>(&run); }
  bool is_alive() const { return running() && !running()->killed; }
};

struct ResizeCondition {
  std::string reason;
  std::string message;
  std::int64_t generation = 0;
  Time since;
};

struct SimulatedNode {
  PerResource<Amount> allocatable;
  /// If not empty, why every resize here is infeasible.
  std::string refusal;
};

struct PodState {
  /// As last seen, with the usage that is in force.
  PodPtr pod;
  Time admitted;
  /// In the order in which they start.
  std::vector<ContainerState> containers;
  /// The pod's own, which bounds its containers together.
  Cgroup cgroup;

  /// Of the spec that the kubelet has answered.
  std::int64_t generation = 0;
  /// When it will answer a later one.
  std::optional<Time> answer_due;
  std::optional<ResizeCondition> resize_pending;
  std::optional<ResizeCondition> resize_in_progress;

  bool is_ready = false;
  Time readiness_changed;
  /// If not empty, why the node evicts it.
  std::string eviction;
  bool has_stopped = false;

  /// The kubelet does one thing at a time for a pod.
  Time busy_until;
  /// The last status that the API server accepted.
  Document written;

  const Usage& usage_of(const ContainerState& container) const {
    return pod->behaviours.at(container.name).usage;
  }
};

/// The pods of one node that have not finished.
using Residents = std::vector<PodState*>;

}  // namespace plumb::sandbox
