#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "kube/api/metadata.hpp"

namespace plumb::sandbox {

/// Calls `tend` for each pod when its time has come, on a few threads but never twice at once for
/// one pod. Safe between threads.
class Agenda {
 public:
  using Tend = std::function<void(const kube::ObjectKey&)>;

  explicit Agenda(Tend tend);

  /// Does nothing if the pod is due sooner anyway.
  void look_at(const kube::ObjectKey& pod, Time when);

 private:
  /// Nothing once the thread is to stop.
  std::optional<kube::ObjectKey> take_next(const std::stop_token& stop);
  void work(const std::stop_token& stop);

  Tend tend_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::uint64_t changes_ = 0;
  std::map<kube::ObjectKey, Time> due_;
  std::set<kube::ObjectKey> taken_;
  std::vector<std::jthread> workers_;
};

}  // namespace plumb::sandbox
