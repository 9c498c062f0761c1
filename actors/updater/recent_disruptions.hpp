#pragma once

#include <mutex>
#include <unordered_map>

#include "sizing/update/action.hpp"

namespace plumb::actors {

/// The Ready pods that some VPA's actor has just evicted or restarted. One PodDisruptionBudget can
/// cover the pods of several VPAs, and their actors run side by side.
class RecentDisruptions {
 public:
  /// Held from making a plan until its actions are noted.
  [[nodiscard]] std::unique_lock<std::mutex> lock_planning() { return std::unique_lock{planning_}; }

  void note_sent(const sizing::Action& action, Time now);
  void note_outcome(const sizing::Action& action, const sizing::Outcome& outcome);

  /// False once this version of the pod shows the resize.
  bool has(const kube::Pod& pod, Time now) const;

 private:
  struct Sent {
    kube::PodPtr before;
    Time at;
  };

  std::mutex planning_;
  mutable std::mutex mutex_;
  /// By the pod's UID.
  std::unordered_map<Name, Sent> sent_;
  Time swept_at_;
};

}  // namespace plumb::actors
