#pragma once

#include "sizing/decrease/keeper_step.hpp"

// More for one pod that is about to reach its limit.
namespace plumb::sizing {

/// Records a rescue if the sample calls for one. The updater carries it out.
void rescue_if_needed(const KeeperStep& step, const kube::Pod& pod, const Sample& sample,
                      const UseWindows::Trend& trend);

void forget_old_rescues(const KeeperStep& step);

/// `RescuesStopped`, while a pod has used up its rescues.
std::optional<kube::Condition> rescues_stopped(const kube::SizeRecord& record, const VpaView& view);

}  // namespace plumb::sizing
