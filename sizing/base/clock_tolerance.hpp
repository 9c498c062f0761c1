#pragma once

#include "kube/base/time.hpp"

namespace plumb::sizing {

/// Clocks in a cluster disagree by seconds. A time that is further ahead than this is wrong.
inline constexpr Duration clock_tolerance = 5min;

constexpr bool is_in_future(Time time, Time now) { return time > now + clock_tolerance; }

}  // namespace plumb::sizing
