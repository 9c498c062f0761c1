#pragma once

#include "kube/api/checkpoint.hpp"
#include "sizing/base/clock_tolerance.hpp"
#include "sizing/settings/recommender_rules.hpp"

namespace plumb::sizing {

/// Mends history that has taken in a sample or a kill from the future, which would outweigh real
/// ones and make them look like repeats. False, changing nothing, if there was none.
bool remove_future_times(kube::SavedHistory& history, const HistoryRules& rules, Time now);

}  // namespace plumb::sizing
