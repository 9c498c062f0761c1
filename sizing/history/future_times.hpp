#pragma once

#include "kube/api/checkpoint.hpp"
#include "sizing/base/clock_tolerance.hpp"
#include "sizing/settings/recommender_rules.hpp"

namespace plumb::sizing {

/// Corrects history that has a sample or an OOM kill dated in the future. Such a sample outweighs
/// real ones and makes them look like repeats. Returns false if there is nothing to correct.
bool remove_future_times(kube::SavedHistory& history, const HistoryRules& rules, Time now);

}  // namespace plumb::sizing
