#pragma once

#include "kube/api/vpa.hpp"
#include "sizing/settings/estimator_names.hpp"

namespace plumb::sizing {

/// How one container's samples become history.
struct HistoryRules {
  PerResource<Duration> half_life{24h, 24h};
  /// Memory counts by its peak in each window of this length.
  Duration memory_window = 24h;
  /// A container that no pod has any more is forgotten after this many windows.
  std::int64_t windows_kept = 8;
  double oom_bump_ratio = 1.2;
  double oom_min_bump_bytes = 100.0 * 1024 * 1024;
  /// Whether the memory of a pod that has run for less than half a window may not lower the target.
  bool young_pods_only_raise = false;
  /// True for Jobs. Such a pod's peak counts in full once the pod has ended, however short its run.
  bool pods_run_to_completion = false;
  /// The percentile of the memory target.
  double memory_percentile = 0.9;
  /// A longer time between two samples does not count as watched.
  Duration longest_sample_gap = 5min;

  Duration pods_are_young_for() const { return young_pods_only_raise ? memory_window / 2 : 0s; }
};

/// How history becomes a recommendation.
struct RecommenderRules {
  HistoryRules history;

  /// Only a default, for `VpaFlags`. A VPA's estimator is in its `VpaSettings`.
  Estimator estimator = Estimator::histogram;

  PerResource<double> target_percentile{0.9, 0.9};
  PerResource<double> lower_percentile{0.5, 0.5};
  PerResource<double> upper_percentile{0.95, 0.95};
  double margin = 0.15;
  /// With this much history the upper bound is twice its estimate.
  PerResource<Duration> confidence_interval{24h, 24h};
  /// How much of that history one sample is. Only a replay of sparser samples changes it.
  Duration sample_stands_for = 1min;

  /// The minimum for a pod, divided among its containers.
  double pod_min_millicores = 25;
  double pod_min_mebibytes = 250;
  PerResource<Amount> round_up_to{{1}, {1}};
  bool humanize_memory = false;
  /// Only for `VpaFlags`.
  bool whole_cpus_on_request = false;
  /// For containers whose policy states no maximum.
  kube::ResourceList max_allowed;

  /// For this long after an OOM kill, the memory target is at least the bumped size.
  Duration oom_floor_lasts{};
  bool caps_to_nodes = false;
  /// A node that a node autoscaler could add.
  kube::ResourceList largest_node;
  /// Only for `VpaFlags`.
  bool yields_to_hpa = false;
  /// False if history comes from Prometheus. A checkpoint then has only what decreases need.
  bool saves_history = true;
  /// For each VPA's status, from `encode_stated_flags`.
  Name stated_flags;

  HistoryRules history_for(const kube::VpaSpec& spec, const Name& container) const;
};

}  // namespace plumb::sizing
