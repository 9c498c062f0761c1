#pragma once

#include "sizing/inventory/vpa_view.hpp"

// The return from a decrease that did harm.
namespace plumb::sizing {

/// How long the size from before the decrease stays a floor.
inline constexpr Duration rollback_lasts = 24h * 7;

/// The rollback in the VPA's status, if it is later than `known`. The status gets it in the same
/// write as the target after an OOM kill, and also while no checkpoint can be saved.
std::optional<kube::Rollback> rollback_in_status(const kube::VpaStatus& status, Time known);

/// Whether the pod has the size that was rolled back.
bool needs_restoring(const kube::Pod& pod, const kube::Rollback& rollback);

/// `DecreaseRolledBack`
kube::Condition rollback_condition(const kube::Rollback& rollback, const VpaView& view);

/// `app: cpu 587m, memory 600Mi, memory limit 1Gi`, with the amounts that are not zero.
std::string describe(const kube::Sizes& sizes);

}  // namespace plumb::sizing
