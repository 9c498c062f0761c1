#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "tests/sandbox/kubelet.hpp"
#include "tests/sandbox/pod_mirror.hpp"

namespace plumb::sandbox {

/// Plays the scheduler and every kubelet. No container runs. Safe between threads.
class Nodes {
 public:
  Nodes(const Client& client, PodMirror& pods, NodeOptions options);

  const NodeOptions& options() const { return options_; }

  /// From now on every container of the pods labelled `app=APP`, present and future, uses this
  /// whatever its annotations say. Unlike a change to the template it starts no rollout.
  void set_usage(const kube::ObjectKey& app, std::string_view usage);

  /// The pod with the usage that is in force.
  PodPtr with_usage(PodPtr pod) const;

 private:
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
