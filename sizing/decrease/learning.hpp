#pragma once

#include "sizing/inventory/vpa_view.hpp"

// No decrease until a container has been watched for `--min-history`.
namespace plumb::sizing {

/// What is missing from a container's history.
struct Learning {
  /// Zero if it is not known, or if only runs are missing.
  Duration time_left{};
  /// The successful runs that a Job still needs.
  std::int64_t runs_left = 0;
  /// The time comes from a condition, which does not show the history from before it was set.
  bool may_end_sooner = false;
};

/// Nothing if the evidence is enough.
std::optional<Learning> shortfall_of(const kube::Evidence& evidence, const VpaView& view, Time now);

/// By what the cluster has stored: the condition `LowConfidence`, and the checkpoints if Plumb
/// keeps the VPA's sizes. Nothing if the container may be lowered.
std::optional<Learning> learning_of(const Name& container, const VpaView& view, Time now);

/// `LowConfidence`. It is true if any container is `unlearned`, or if none has a recommendation.
kube::Condition low_confidence(std::span<const Name> unlearned, bool has_recommendation,
                               const VpaView& view);

}  // namespace plumb::sizing
