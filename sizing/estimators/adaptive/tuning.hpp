#pragma once

#include "kube/base/time.hpp"

// The main constants of the adaptive estimator. If one changes, measure the table in
// docs/internals/adaptive-estimator.md again.
namespace plumb::sizing::tuning {

/// Usage that stays lower for this long has dropped for good. It is longer than a weekend (64 h),
/// and leaves time to notice the drop and to run a trial within three days.
inline constexpr Duration lasting_drop = 68h;

/// A smaller change is not worth a resize. It is the updater's default threshold.
inline constexpr double least_change = 1.1;
/// Within this factor of a bound, usage may be noise. Past it, a target is raised at once.
inline constexpr double noise = 1.05;

// A cost is a rate, and 1 is what it costs to reserve the workload's own typical use.

/// The price of a resize, as time at a cost of 1. It is higher for CPU, because a change in CPU use
/// is less likely to last.
inline constexpr Duration cpu_resize_price = 6h;
inline constexpr Duration memory_resize_price = 1h;
/// A saving under ln 2 * price / half-life never causes a resize: 23% of CPU, or 4% of memory.
inline constexpr Duration regret_half_life = 18h;
/// The comparison with the histogram estimator has to span a weekly pattern.
inline constexpr Duration comparison_half_life = 24h * 7;

/// Several daily peaks count in the long history. The recent one spans a few samples even if they
/// are 15 minutes apart.
inline constexpr Duration cpu_long_half_life = 72h;
inline constexpr Duration cpu_recent_half_life = 30min;
/// How much more CPU demand than the histogram estimator's request the steady request may leave
/// unmet: a share of what that request leaves unmet, plus a share of all demand.
inline constexpr double tolerated_share_of_unmet = 0.05;
inline constexpr double tolerated_share_of_demand = 0.0004;
/// The cost of a missing millicore, in reserved ones.
inline constexpr double shortfall_price = 5;

/// The cost of being certain that memory overruns today.
inline constexpr double overrun_price = 2.25;
/// A peak far above its day's mean may recur higher or lower by about this share of itself.
inline constexpr double peak_spread = 0.1;
/// Peaks within this factor of each other are a regular pattern. It allows for noise.
inline constexpr double about_the_same_peak = 1.25;
/// Any peak is covered for this long, so a daily one is still covered if it comes a little late.
inline constexpr Duration peak_hold = 26h;
/// The least room above a peak that is covered. It is more than `noise`, so that the same peak does
/// not cause a raise when it recurs.
inline constexpr double least_headroom = 1.08;
/// The room above usage that is rising. It is the histogram estimator's default margin.
inline constexpr double full_headroom = 1.15;

/// The ratios of the bounds to the target. They are narrow, so that pods follow every move.
inline constexpr double room_below = 1.02;
inline constexpr double room_above = 1.05;

}  // namespace plumb::sizing::tuning
