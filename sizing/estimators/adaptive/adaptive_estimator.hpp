#pragma once

#include "sizing/estimators/adaptive/cpu_cost.hpp"
#include "sizing/estimators/finish.hpp"
#include "sizing/history/memory_peaks.hpp"

namespace plumb::sizing {

/// Sizes the containers of one name by cost. Every request has one, and the advice holds still
/// until what it loses against the cheapest has added up to the price of a resize. Both resources
/// then move, since the pod is disturbed anyway.
///
/// Its clock is the samples' own, and each batch counts for the time since the one before. So
/// neither the interval nor the number of replicas changes what it makes of the same usage.
class AdaptiveEstimator {
 public:
  /// How each resource's figures will be published. Absent for one that is not controlled.
  using Finishers = PerResource<std::optional<Finisher>>;

  explicit AdaptiveEstimator(kube::AdaptiveState state = {}) : state_(std::move(state)) {}

  /// Starts from histograms of the usage between `first` and `last`.
  AdaptiveEstimator(const Histogram& cpu, const Histogram& peaks, Time first, Time last,
                    Duration cpu_half_life);

  void add(const Sample& sample);
  void add_oom(Amount peak, Time at);

  /// Learns the peaks and kills in open windows that it has not seen itself.
  void catch_up(const MemoryPeaks& peaks, Duration window_length);

  /// Weighs the samples added since the last call. Says whether pods should now be resized.
  /// Advice that is not `in_force` costs nothing to change, so it is always the cheapest.
  bool settle(const Finishers& finishers, bool in_force);

  /// Nothing for a resource without data.
  std::optional<Estimate> estimate(Resource resource) const;
  void explain(const Finisher& finisher, const Trail& trail) const;

  const kube::AdaptiveState& state() const { return state_; }

 private:
  struct MemoryOffer {
    Amount cheapest;
    /// How much less it costs than the target.
    double saving = 0;
    /// What would be offered if no peak were held.
    Amount unheld;
  };

  Duration advance();
  Time memory_time() const;
  Amount cheapest_cpu(const std::optional<Finisher>& finisher) const;
  double weigh_cpu(const std::optional<Finisher>& finisher, Duration span);
  MemoryOffer memory_offer(const std::optional<Finisher>& finisher);
  void explain_cpu(Amount floor, const Trail& trail) const;
  void explain_memory(Amount floor, const Trail& trail) const;

  kube::AdaptiveState state_;

  /// What has come since `settle` last weighed anything.
  CpuBatch cpu_batch_;
  Amount highest_memory_;
  Time newest_;

  /// Memory is slow to work out and to change, so an offer stands for the hour, or until a new
  /// peak.
  MemoryOffer memory_offer_;
  Time memory_offer_ends_;
};

}  // namespace plumb::sizing
