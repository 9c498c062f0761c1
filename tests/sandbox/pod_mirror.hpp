#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "tests/sandbox/client.hpp"
#include "tests/sandbox/pod.hpp"

namespace plumb::sandbox {

/// Every pod in the cluster, kept current by a watch. Safe between threads.
class PodMirror {
 public:
  /// Called on the watch's thread after each change, before the mirror takes in the next one.
  using Observer = std::function<void(const kube::ObjectKey&)>;
  /// The observer is called for as long as this lives.
  using Subscription = std::shared_ptr<void>;

  explicit PodMirror(const Client& client);

  PodPtr find(const kube::ObjectKey& key) const;

  /// By name. Those of every namespace if `ns` is empty.
  Pods in(const Name& ns) const;

  [[nodiscard]] Subscription subscribe(Observer observer);

 private:
  void follow(const Client& client, const std::stop_token& stop);
  void take_event(const kube::Json& event);

  mutable std::mutex mutex_;
  std::map<kube::ObjectKey, PodPtr> pods_;
  std::mutex observing_;
  std::list<Observer> observers_;
  std::jthread watcher_;
};

}  // namespace plumb::sandbox
