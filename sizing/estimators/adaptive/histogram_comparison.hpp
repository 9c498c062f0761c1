#pragma once

#include "sizing/estimators/container_estimator.hpp"

namespace plumb::sizing {

/// The request that a pod would get for this target. Zero if the resource is not controlled.
Amount as_published(const std::optional<PostProcessor>& processor, Amount target);

/// What a pod would request under the histogram estimator, and how the adaptive one compares.
struct HistogramComparison {
  /// Before policies and rounding. Zero for a resource without an estimate.
  PerResource<Amount> request;
  Time resized_at;
  /// The recent resizes that the histogram estimator would have made, less those that were made.
  double spare_resizes = 0;
  /// The same for unmet CPU demand, in millicore-hours.
  double spare_demand = 0;

  /// Updates `request` as the updater would on its defaults. Returns whether that is a resize.
  bool follow(const PerResource<Estimate>& estimates, const PostProcessors& processors, Time now);

  /// Lets the two differences fade by this much time.
  void age(Duration span);

  bool operator==(const HistogramComparison&) const = default;
};

}  // namespace plumb::sizing
