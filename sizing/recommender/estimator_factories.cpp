#include "sizing/recommender/estimator_factories.hpp"

#include "sizing/estimators/adaptive/adaptive_estimator.hpp"
#include "sizing/estimators/histogram/histogram_estimator.hpp"

namespace plumb::sizing {
namespace {

struct EstimatorFactory {
  Estimator estimator;
  ContainerEstimatorPtr (&make)(const ContainerHistory&, const HistoryRules&);
};

constexpr std::array estimator_factories{
    EstimatorFactory{Estimator::histogram, HistogramEstimator::make},
    EstimatorFactory{Estimator::adaptive, AdaptiveEstimator::make},
};
static_assert(std::ranges::equal(estimator_factories, all_estimators, {},
                                 &EstimatorFactory::estimator),
              "each name in estimator_names.hpp needs one factory, in the same order");

}  // namespace

ContainerEstimatorPtr make_estimator(Estimator estimator, const ContainerHistory& history,
                                     const HistoryRules& rules) {
  return estimator_factories[static_cast<std::size_t>(estimator)].make(history, rules);
}

}  // namespace plumb::sizing
