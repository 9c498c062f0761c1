#pragma once

#include "sizing/update/plan.hpp"

namespace plumb::sizing {

/// The condition `PreviousSizeInUse` as it should be now, if there should be one.
///
/// The previous size is recorded as soon as a larger pod is unschedulable. New pods fall back to it
/// after `unschedulable_timeout`. The plan then evicts that pod. After the evictions' back-off, the
/// new size is tried again. All of this is in the status, so a new leader carries on.
std::optional<kube::Condition> next_previous_size_condition(const VpaView& view, const Plan& plan,
                                                            const Replacements& replacements,
                                                            const UpdateRules& rules, Time now);

/// The condition `SmallerSizeInUse`, from when a pod needs it until that pod has been replaced.
std::optional<kube::Condition> next_smaller_size_condition(const VpaView& view, const Plan& plan,
                                                           const Replacements& replacements,
                                                           Time now);

}  // namespace plumb::sizing
