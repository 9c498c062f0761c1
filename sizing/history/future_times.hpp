#pragma once

#include "kube/api/checkpoint.hpp"
#include "sizing/history/rules.hpp"

namespace plumb::sizing {

/// Clocks in a cluster disagree by seconds. A time that is further ahead than this is wrong.
inline constexpr Duration clock_tolerance = 5min;

constexpr bool is_in_future(Time time, Time now) { return time > now + clock_tolerance; }

/// Mends history that has taken in a sample or a kill from the future, which would outweigh real
/// ones and make them look like repeats. False, changing nothing, if there was none.
bool remove_future_times(kube::SavedHistory& history, const HistoryRules& rules, Time now);

}  // namespace plumb::sizing
