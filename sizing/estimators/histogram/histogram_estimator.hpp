#pragma once

#include "sizing/estimators/container_estimator.hpp"

namespace plumb::sizing {

/// Upstream's estimator: percentiles plus a margin. Less history gives wider bounds.
class HistogramEstimator final : public ContainerEstimator {
 public:
  static ContainerEstimatorPtr make(const ContainerHistory&, const HistoryRules&) {
    static const auto shared = std::make_shared<HistogramEstimator>();
    return shared;
  }

  Estimate estimate(const EstimatorInput& input, const StepRecorder& recorder) const override;
};

}  // namespace plumb::sizing
