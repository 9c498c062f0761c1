#pragma once

#include "sizing/estimators/adaptive/adaptive_state.hpp"
#include "sizing/estimators/adaptive/cpu_choice.hpp"

namespace plumb::sizing {

/// Sizes the containers of one name, with the histogram estimator's results as the ones to beat.
///
/// A target that is too low is raised at once. Otherwise the targets stay fixed until their extra
/// cost over the wanted requests adds up to the price of a resize. Either way both targets change,
/// because the pod is disrupted anyway.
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
  /// During the warm-up no pod follows the targets, so they are always the wanted requests.
  bool update(const UpdateInput& input) override;

  std::string save() const override { return encode_adaptive(state_); }
  bool restore(std::string_view json) override;

  const AdaptiveState& state() const { return state_; }

 private:
  /// What one resource's usage calls for.
  struct Proposal {
    /// Zero if the resource has no data or is not controlled.
    Amount wanted;

    bool is_urgent = false;
  };

  struct CheapestMemory {
    Amount request;
    /// How much less it costs than the target.
    double saving = 0;
  };

  void start_from(const ContainerHistory& history, const HistoryRules& rules);
  void add_peak(Amount peak, Time at);
  bool has_recent_oom(const HistoryRules& rules) const;
  Duration advance();
  Time memory_time() const;
  CpuChoice cpu_choice(const PostProcessor& processor, Amount histogram_target) const;
  void score_cpu_batch(const PostProcessor& processor, Amount histogram_target, Duration span);
  PerResource<Proposal> propose(const UpdateInput& input);
  Proposal propose_cpu(const PostProcessor& processor, Amount histogram_target);
  Proposal propose_memory(const PostProcessor& processor, Duration span);
  bool inherited_too_much(Resource resource, Amount wanted) const;
  CheapestMemory find_cheapest_memory(const PostProcessor& processor) const;
  void explain(const EstimatorInput& input, const StepRecorder& recorder) const;
  void explain_cpu(const EstimatorInput& input, const StepRecorder& recorder) const;
  void explain_memory(Amount floor, const StepRecorder& recorder) const;

  AdaptiveState state_;

  /// The samples since the last `update`.
  CpuBatch cpu_batch_;
  Amount highest_memory_;
  Time newest_;

  /// This is slow to compute, so it is kept until a peak rises or a target moves.
  std::optional<CheapestMemory> cheapest_memory_;
};

}  // namespace plumb::sizing
