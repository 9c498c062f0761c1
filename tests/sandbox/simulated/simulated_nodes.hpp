#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "tests/sandbox/nodes.hpp"
#include "tests/sandbox/pod_mirror.hpp"
#include "tests/sandbox/simulated/kubelet.hpp"

namespace plumb::sandbox {

/// Plays the scheduler and every kubelet. No container runs. Safe between threads.
class SimulatedNodes final : public Nodes {
 public:
  SimulatedNodes(const Client& client, PodMirror& pods, NodeOptions options);

  void set_usage(const kube::ObjectKey& app, std::string_view usage) override;
  std::optional<UsageReading> read_usage(const PodPtr& pod) const override;
  std::optional<Cgroup> cgroup(const Pod& pod, const Name& container) const override;

 private:
  /// The pod with the usage that is in force.
  PodPtr with_usage(PodPtr pod) const;
  void look_at(const kube::ObjectKey& pod, Time when);
  std::optional<kube::ObjectKey> await_next(const std::stop_token& stop);
  void tend(const kube::ObjectKey& key);

  const Client& client_;
  PodMirror& pods_;
  NodeOptions options_;

  mutable std::mutex mutex_;
  std::condition_variable_any agenda_changed_;
  std::set<std::pair<Time, kube::ObjectKey>> agenda_;
  std::map<kube::ObjectKey, kube::ResourceList> usage_by_app_;

  PodMirror::Subscription subscription_;
  std::jthread worker_;
};

}  // namespace plumb::sandbox
