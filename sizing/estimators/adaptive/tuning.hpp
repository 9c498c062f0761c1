#pragma once

#include "kube/base/time.hpp"

// Every constant of the adaptive estimator. docs/internals/adaptive-estimator.md says how they were
// fitted, and its table must be measured again if one changes.
//
// A cost is a rate, and 1 is what it costs to reserve the workload's own typical use.
namespace plumb::sizing::tuning {

/// The price of a resize, as time at a cost of 1. It is higher for CPU, because a change in CPU use
/// is less likely to last.
inline constexpr Duration cpu_resize_price = 6h;
inline constexpr Duration memory_resize_price = 1h;
/// A saving under ln 2 * price / half-life never causes a resize: 23% of CPU, or 4% of memory.
inline constexpr Duration regret_half_life = 18h;

inline constexpr Duration cpu_long_half_life = 24h * 7;
inline constexpr Duration cpu_recent_half_life = 40min;
inline constexpr double cpu_recent_share = 0.5;
/// The price of a missing millicore, in reserved ones, is this times
/// sqrt(1 + mean / small_workload) / cbrt(unevenness + least_unevenness).
inline constexpr double shortfall_price = 2.15;
inline constexpr double small_workload_millicores = 100;
inline constexpr double least_unevenness = 0.003;
/// Usage may drift above anything seen, and smooth usage would otherwise have no room for that.
inline constexpr std::int64_t cpu_margin_percent = 3;

/// The cost of being certain that memory overruns today.
inline constexpr double overrun_price = 3.95;
/// A peak may recur higher or lower, on a scale of `least_spread + spread_per_peakiness *
/// peakiness` of itself.
inline constexpr double least_spread = 0.011;
inline constexpr double spread_per_peakiness = 0.12;
/// A peak of this age counts a quarter.
inline constexpr Duration peak_fade = 24h * 7;
/// The target covers a day's peak for this long after usage was last high, whatever that costs.
inline constexpr Duration peak_hold = 3h;

// The rest is not fitted.

inline constexpr std::int64_t cpu_step_percent = 8;
inline constexpr std::int64_t memory_step_percent = 3;
/// The ratios of the bounds to the target. The lower is under one step, so pods follow every raise.
inline constexpr double room_below = 1.02;
inline constexpr double room_above = 1.05;
/// A day that is known only by its peak is taken to have had this mean. That gives it about the
/// histogram estimator's margin.
inline constexpr double assumed_mean_of_peak = 0.75;

}  // namespace plumb::sizing::tuning
