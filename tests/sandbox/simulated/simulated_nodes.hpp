#pragma once

#include <map>
#include <mutex>

#include "tests/sandbox/nodes.hpp"
#include "tests/sandbox/pod_mirror.hpp"
#include "tests/sandbox/simulated/agenda.hpp"
#include "tests/sandbox/simulated/kubelet.hpp"

namespace plumb::sandbox {

/// On a Node: the message with which its kubelet finds every resize infeasible, as one with swap or
/// a static CPU manager does.
inline constexpr std::string_view refuses_resizes_annotation = "sandbox.plumb.vpa/refuses-resizes";

/// The nodes that there are from the start, named `node-0` and so on.
struct NodeOptions {
  int count = 1;
  PerResource<Amount> allocatable{.cpu = {16'000}, .memory = {std::int64_t{64} << 30}};
  /// Whether a node evicts pods that together use more memory than it has. If not, a pod without a
  /// limit may use any amount.
  bool evicts_under_pressure = false;
};

/// Plays the kubelet of every Node, those that a test adds too. No container runs.
class SimulatedNodes final : public Nodes {
 public:
  SimulatedNodes(const Client& client, PodMirror& pods, NodeOptions options);

  void set_usage(const kube::ObjectKey& app, std::string_view usage) override;
  std::optional<UsageReading> read_usage(const PodPtr& pod) const override;
  std::optional<Cgroup> cgroup(const Pod& pod, const Name& container) const override;

 private:
  void tend(const kube::ObjectKey& key);
  void forget_if_gone(const kube::ObjectKey& key);
  /// As it was when first asked for. Nothing if there is no such Node, or no answer.
  std::optional<SimulatedNode> find_node(const PodPtr& pod);
  /// Returns whether the pod has stopped, and its status says so.
  bool run_pod(const PodPtr& pod, const SimulatedNode& node);
  /// Returns whether the API server agreed. If it may do so later, the pod is looked at again.
  bool send_for(const kube::ObjectKey& pod, kube::Request request);

  // These need the lock.
  PodPtr with_usage(PodPtr pod) const;
  const PodState* state_of(const Pod& pod) const;
  Residents residents_of(const Name& node);

  const Client& client_;
  PodMirror& pods_;
  NodeOptions options_;

  mutable std::mutex mutex_;
  std::map<Name, SimulatedNode> nodes_;
  std::map<kube::ObjectKey, PodState> states_;
  std::map<kube::ObjectKey, Usage> usage_by_app_;

  Agenda agenda_;
  PodMirror::Subscription subscription_;
};

}  // namespace plumb::sandbox
