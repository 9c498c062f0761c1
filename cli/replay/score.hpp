#pragma once

#include <optional>
#include <span>

#include "kube/base/name.hpp"
#include "kube/base/resources.hpp"
#include "kube/base/time.hpp"

// docs/reference/replay-input.md defines the scores. Lower is better for all of them.
namespace plumb::cli {

/// Unset for a resource whose request is not known, or that has none.
using KnownRequests = PerResource<std::optional<Amount>>;

/// What one container used at one time.
struct Reading {
  Time at;
  PerResource<Amount> used;
  /// What it really requested.
  KnownRequests requested;
  /// Empty if the workload is replayed as one pod.
  Name pod;
  bool is_job = false;

  bool operator==(const Reading&) const = default;
};

/// Sums over the scored samples of one workload under one estimator, or under its actual
/// requests. A resource counts only in the samples that have a request for it.
struct ScoreSums {
  PerResource<double> requested;
  /// Each reading is raised to the floor, since no request may be lower.
  PerResource<double> needed;
  double cpu_demand = 0;
  double cpu_unmet = 0;
  /// Those with a request for either resource.
  std::int64_t samples = 0;
  PerResource<std::int64_t> samples_of{};
  std::int64_t overrun_samples = 0;
  std::int64_t days = 0;
  std::int64_t overrun_days = 0;
  std::int64_t resizes = 0;
  /// The samples of all pods at one time are one round.
  std::int64_t rounds = 0;
  /// The usual time between the rounds.
  Duration interval{};

  std::int64_t last_day = -1;
  std::int64_t last_overrun_day = -1;

  /// `day` counts from the workload's first sample.
  void add(const Reading& reading, std::int64_t day, const KnownRequests& request,
           const PerResource<Amount>& floor);
};

/// How many were scored.
struct ScoredCounts {
  std::int64_t workloads = 0;
  std::int64_t samples = 0;

  bool operator==(const ScoredCounts&) const = default;
};

struct Scores {
  /// Every workload counts the same in these.
  PerResource<double> reserved;
  double cpu_shortfall_percent = 0;
  double overrun_days_percent = 0;
  double resizes_per_week = 0;

  /// The guards reveal an estimator that undersizes large workloads, or that lets an overrun last.
  PerResource<double> fleet_reserved;
  double fleet_cpu_shortfall_percent = 0;
  double overrun_samples_percent = 0;

  /// How many were scored for either resource.
  std::int64_t workloads = 0;
  std::int64_t samples = 0;
  /// The scores of a resource without samples are zero, and mean nothing.
  PerResource<ScoredCounts> counts;
};

/// Workloads without a scored sample are left out. With none at all, every score is zero.
Scores score(std::span<const ScoreSums> all_sums);

}  // namespace plumb::cli
