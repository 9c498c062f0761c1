#pragma once

#include <map>

#include "kube/api/past_usage_receiver.hpp"
#include "kube/api/prometheus_settings.hpp"
#include "sizing/history/workload_history.hpp"
#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// What Prometheus knows of one VPA's pods.
struct PastWorkload {
  WorkloadHistory history;
  /// Empty unless an HPA scales on CPU utilization.
  std::vector<kube::SavedDemand> demand;
  /// The last hour of the pods that still run, in the order of time.
  std::vector<Sample> last_hour;
  std::int64_t pods = 0;
  /// For how long the pods ran, added up.
  Duration pod_time{};
  /// The time that pods at regular intervals stand for, with a whole interval for the last.
  Duration period_of_runs{};
};

/// Only usage after `after` and up to `until` is wanted. Other history has the rest.
struct TimeSpan {
  Time after;
  Time until = Time::max();

  bool operator==(const TimeSpan&) const = default;
};

/// Folds the series of one VPA's pods into a `PastWorkload`, in whatever order they come. Only one
/// CPU point counts for each time, and one memory peak for each window.
class PastWorkloadBuilder {
 public:
  /// `rules` must outlive it.
  PastWorkloadBuilder(VpaViewPtr view, const RecommenderRules& rules, kube::Sampling sampling,
                      TimeSpan wanted = {});

  const VpaView& view() const { return *view_; }

  /// False if the VPA has no use for that container.
  bool add(const kube::UsageSeries& series);

  PastWorkload finish() &&;

 private:
  using Span = std::pair<Time, Time>;

  struct PastContainer {
    /// The spans of time whose CPU points have been counted, in order.
    std::vector<Span> counted;
    kube::Point last_cpu;
    std::optional<Time> first_window_start;
    /// The times of the first and last memory points.
    Span memory_span{Time::max(), {}};
    /// The highest point of each window, by the window's number.
    std::vector<std::pair<std::int64_t, Amount>> peaks;
    /// Only while the pod exists.
    PerResource<std::vector<kube::Point>> last_hour;
  };

  enum class Use : std::uint8_t { none, demand_only, sized };

  Use use_of(const Name& name) const;
  HistoryRules rules_for(const Name& container) const;
  void add_cpu(const Name& name, PastContainer& container, std::span<const kube::Point> points);
  void add_memory(const Name& name, PastContainer& container,
                  std::span<const kube::Point> points) const;
  std::vector<kube::SavedDemand> fold_demand();
  void fold_watched_time();
  void fold_memory(PodId pod, const Name& name, const PastContainer& container);
  void fold_last_hour();

  VpaViewPtr view_;
  const RecommenderRules* rules_;
  kube::Sampling sampling_;
  TimeSpan wanted_;
  PodIds is_present_;
  bool needs_demand_;
  Duration cpu_step_{};
  std::map<std::pair<PodId, Name>, PastContainer> containers_;
  /// By container name: the CPU of all pods at each time, in cores and in order.
  std::map<Name, std::vector<kube::Point>> demand_;
  PastWorkload past_;
};

}  // namespace plumb::sizing
