#pragma once

#include "sizing/estimators/adaptive/cpu_cost.hpp"
#include "sizing/estimators/container_estimator.hpp"

namespace plumb::sizing {

/// Sizes the containers of one name by cost. Every possible request has a cost. The targets stay
/// fixed until their extra cost over the cheapest requests adds up to the price of a resize. Then
/// both targets change, because the pod is disrupted anyway.
///
/// Time comes from the samples, and each batch counts for the time since the previous one. So the
/// result depends on neither the interval nor the number of replicas.
class AdaptiveEstimator final : public ContainerEstimator {
 public:
  static ContainerEstimatorPtr make(const ContainerHistory& history, const HistoryRules& rules);

  explicit AdaptiveEstimator(AdaptiveState state = {}) : state_(std::move(state)) {}

  /// Uses the histogram estimator until the history is warm, and as a minimum after an OOM kill.
  Estimate estimate(const EstimatorInput& input, const StepRecorder& recorder) const override;

  void add(const Sample& sample) override;
  void add_oom(Amount peak, Time at) override;
  void catch_up(const MemoryPeaks& peaks, const HistoryRules& rules) override;
  void remove_future_times(Time now) override;

  /// The samples since the last call are one batch. Returns whether pods should now be resized.
  /// During the warm-up no pod follows the targets, so they are always the cheapest requests.
  bool update(const PostProcessors& processors, bool is_warm) override;

  std::string save() const override { return encode_adaptive(state_); }
  bool restore(std::string_view json) override;

  /// The target and its bounds by cost alone. Nothing for a resource without data.
  std::optional<Estimate> estimate_by_cost(Resource resource) const;
  const AdaptiveState& state() const { return state_; }

 private:
  struct CheapestMemory {
    Amount cheapest;
    /// How much less it costs than the target.
    double saving = 0;
    /// The cheapest request if it did not have to cover a recent peak.
    Amount unheld;
  };

  void start_from(const ContainerHistory& history, const HistoryRules& rules);
  bool has_recent_oom(const HistoryRules& rules) const;
  Duration advance();
  Time memory_time() const;
  Amount cheapest_cpu(const std::optional<PostProcessor>& processor) const;
  double add_cpu_batch(const std::optional<PostProcessor>& processor, Duration span);
  CheapestMemory cheapest_memory(const std::optional<PostProcessor>& processor);
  void explain(const PostProcessor& processor, const StepRecorder& recorder) const;
  void explain_cpu(Amount floor, const StepRecorder& recorder) const;
  void explain_memory(Amount floor, const StepRecorder& recorder) const;

  AdaptiveState state_;

  /// The samples since the last `update`.
  CpuBatch cpu_batch_;
  Amount highest_memory_;
  Time newest_;

  /// This is slow to compute, so it is cached until the end of the hour or until a new peak.
  CheapestMemory cheapest_memory_;
  Time cheapest_memory_expires_;
};

}  // namespace plumb::sizing
