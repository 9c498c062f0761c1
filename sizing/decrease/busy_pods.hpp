#pragma once

#include "sizing/decrease/keeper_step.hpp"

namespace plumb::sizing {

/// Stores the floors of the pods that use more than `wanted`, so that the webhook can give them to
/// their replacements. Returns the pod that uses the least, or null if no pod has a reading.
const kube::Pod* record_busy_pods(const KeeperStep& step, const RecentUse& use,
                                  const kube::Sizes& wanted);

}  // namespace plumb::sizing
