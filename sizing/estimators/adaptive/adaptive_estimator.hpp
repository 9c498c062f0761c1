#pragma once

#include "sizing/estimators/adaptive/cpu_cost.hpp"
#include "sizing/estimators/container_estimator.hpp"

namespace plumb::sizing {

/// Sizes the containers of one name by cost. Every request has one, and the advice holds still
/// until what it loses against the cheapest has added up to the price of a resize. Both resources
/// then move, since the pod is disturbed anyway.
///
/// Its clock is the samples' own, and each batch counts for the time since the one before. So
/// neither the interval nor the number of replicas changes what it makes of the same usage.
class AdaptiveEstimator final : public ContainerEstimator {
 public:
  static ContainerEstimatorPtr make(const ContainerHistory& history, const HistoryRules& rules);

  explicit AdaptiveEstimator(AdaptiveState state = {}) : state_(std::move(state)) {}

  /// Uses the histogram estimator until the history is warm, and as a minimum after an OOM kill.
  Estimate estimate(const EstimatorInput& input, const Trail& trail) const override;

  void add(const Sample& sample) override;
  void add_oom(Amount peak, Time at) override;
  void catch_up(const MemoryPeaks& peaks, const HistoryRules& rules) override;
  void remove_future_times(Time now) override;

  /// The samples since the last call are one batch. Returns whether pods should now be resized.
  /// During the warm-up no pod follows the targets, so they are always the cheapest requests.
  bool update(const Finishers& finishers, bool is_warm) override;

  std::string save() const override { return encode_adaptive(state_); }
  bool restore(std::string_view json) override;

  /// The target and its bounds by cost alone. Nothing for a resource without data.
  std::optional<Estimate> estimate_by_cost(Resource resource) const;
  const AdaptiveState& state() const { return state_; }

 private:
  struct MemoryOffer {
    Amount cheapest;
    /// How much less it costs than the target.
    double saving = 0;
    /// What would be offered if no peak were held.
    Amount unheld;
  };

  void start_from(const ContainerHistory& history, const HistoryRules& rules);
  bool has_recent_oom(const HistoryRules& rules) const;
  Duration advance();
  Time memory_time() const;
  Amount cheapest_cpu(const std::optional<Finisher>& finisher) const;
  double weigh_cpu(const std::optional<Finisher>& finisher, Duration span);
  MemoryOffer memory_offer(const std::optional<Finisher>& finisher);
  void explain(const Finisher& finisher, const Trail& trail) const;
  void explain_cpu(Amount floor, const Trail& trail) const;
  void explain_memory(Amount floor, const Trail& trail) const;

  AdaptiveState state_;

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
