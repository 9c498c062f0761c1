#pragma once

#include "sizing/estimators/container_estimator.hpp"

namespace plumb::sizing {

/// Starts an estimator from the history so far, which may be empty.
ContainerEstimatorPtr make_estimator(Estimator estimator, const ContainerHistory& history,
                                     const HistoryRules& rules);

}  // namespace plumb::sizing
