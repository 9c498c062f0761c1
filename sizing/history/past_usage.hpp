#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "kube/api/prometheus.hpp"
#include "kube/api/selector.hpp"
#include "sizing/history/workload_history.hpp"

namespace plumb::sizing {

/// Usage from before Plumb started, built from time series as they arrive in any order. Most of
/// its pods are gone, so it is kept by their labels, and a VPA takes what its selector matches.
class PastUsage {
 public:
  explicit PastUsage(const HistoryRules& rules) : rules_(rules) {}

  /// If a pod has several label sets, the last one seen counts. Call before `add`.
  void label(const kube::ObjectKey& pod, kube::StringMap labels, Time last_seen);

  /// A restarted container has several series. Only one CPU point counts for each time, and one
  /// memory peak for each window. Adding a series again changes nothing. False if the pod has no
  /// labels, so that no VPA could match it.
  bool add(const kube::ObjectKey& pod, const Name& container, Resource resource,
           std::span<const kube::Point> points);

  /// Folds what was added into histories, and frees what was kept for each pod.
  void finish();

  WorkloadHistory matching(const Name& ns, const kube::Selector& selector) const;

 private:
  struct PastContainer {
    Name name;
    /// The spans of time whose CPU points have been counted.
    std::vector<std::pair<Time, Time>> counted;
    std::optional<Time> first_window_start;
    /// The times of the first and last memory points.
    Time first_point = Time::max();
    Time last_point;
    /// The highest point of each window, by the window's number.
    std::vector<std::pair<std::int64_t, Amount>> peaks;
  };

  struct PastPod {
    WorkloadHistory* history = nullptr;
    Time last_seen;
    std::vector<PastContainer> containers;
  };

  void count_watched_time();
  void add_cpu(PastPod& pod, PastContainer& container, std::span<const kube::Point> points);
  void add_memory(PastContainer& container, std::span<const kube::Point> points) const;

  HistoryRules rules_;
  std::unordered_map<kube::ObjectKey, PastPod> pods_;
  std::unordered_map<Name, std::map<kube::StringMap, WorkloadHistory>> by_labels_;
};

}  // namespace plumb::sizing
