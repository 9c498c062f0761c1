#pragma once

#include <memory>

#include "sizing/estimators/post_processor.hpp"
#include "sizing/history/container_history.hpp"

namespace plumb::sizing {

/// One resource of one container name.
struct EstimatorInput {
  const ContainerHistory& history;
  const HistoryRules& history_rules;
  /// The CPU samples or the memory peaks. Never empty.
  const Histogram& usage;
  /// Names the resource, and will turn the estimate into the published amounts.
  const PostProcessor& processor;

  /// The length of the history, in confidence intervals.
  double confidence() const {
    const auto& rules = processor.rules;
    return history.confidence(rules.confidence_interval[processor.resource],
                              rules.sample_stands_for);
  }
};

/// Absent for a resource that the VPA does not control.
using PostProcessors = PerResource<std::optional<PostProcessor>>;

/// Both resources of one container name.
struct UpdateInput {
  const ContainerHistory& history;
  const HistoryRules& history_rules;
  const PostProcessors& processors;
  bool is_warm = false;
};

/// Estimates what the containers of one name should request.
///
/// The recommender keeps the `ContainerHistory` under every estimator, so a VPA can switch at any
/// time. An estimator that needs nothing more implements only `estimate`.
class ContainerEstimator {
 public:
  virtual ~ContainerEstimator() = default;

  /// `plumb explain` prints the steps that this adds to `recorder`.
  virtual Estimate estimate(const EstimatorInput& input, const StepRecorder& recorder) const = 0;

  /// The sample or the OOM kill has just been added to the history. Neither is ever a repeat.
  virtual void add(const Sample&) {}
  virtual void add_oom(Amount /*peak*/, Time) {}

  /// A checkpoint was loaded, so the history may have peaks that this estimator has not seen.
  virtual void catch_up(const MemoryPeaks&, const HistoryRules&) {}

  /// The history was dated after `now`, and has been corrected.
  virtual void remove_future_times(Time /*now*/) {}

  /// Called once before each recommendation. True makes the recommender save the checkpoint early.
  virtual bool update(const UpdateInput&) { return false; }

  /// A JSON object for the checkpoint's annotation `plumb.vpa/NAME`. Empty if there is no state.
  virtual std::string save() const { return {}; }

  /// Reads an object with the fields that `save` wrote. If this returns false, the recommender
  /// starts a new estimator from the history.
  virtual bool restore(std::string_view /*json*/) { return false; }
};

/// Shared, so that one object can serve every container if the estimator has no state.
using ContainerEstimatorPtr = std::shared_ptr<ContainerEstimator>;

inline Duration warm_up_of(const RecommenderRules& rules) {
  return std::max(rules.confidence_interval.cpu, rules.confidence_interval.memory);
}

inline bool is_warm(const ContainerHistory& history, const RecommenderRules& rules) {
  return history.span() >= warm_up_of(rules);
}

}  // namespace plumb::sizing
