#pragma once

#include <cmath>

#include "kube/base/resources.hpp"

// The recommender's arithmetic. The order of operations is upstream's, because the last bit of a
// product can decide a millicore.
namespace plumb::sizing {

inline constexpr Amount largest_estimate{100'000'000'000'000};

/// The capacity to assume for an unknown node.
inline constexpr PerResource<Amount> largest_machine{{4'096'000}, {std::int64_t{64} << 40}};

/// Stands for a missing limit where a rule adds one, which is a decrease like any other. A resize
/// cannot remove a limit, so a rollback really sets this amount.
inline constexpr PerResource<Amount> no_limit = largest_machine;

/// Rounds towards zero into the range of amounts. NaN gives zero.
inline Amount truncated(double amount) {
  if (amount > static_cast<double>(largest_estimate.value)) return largest_estimate;
  return {amount > 0 ? static_cast<std::int64_t>(amount) : 0};
}

inline Amount times(Amount amount, double factor) {
  return truncated(static_cast<double>(amount.value) * factor);
}

inline Amount plus(Amount a, Amount b) { return {a.value + b.value}; }

inline Amount rounded_up(Amount amount, Amount step) {
  return {(amount.value + step.value - 1) / step.value * step.value};
}

/// Whether `amount` is at most `bound`, or above it by no more than 2%.
constexpr bool is_about_within(Amount amount, Amount bound) {
  return 100 * Int128{amount.value} <= 102 * Int128{bound.value};
}

/// Cores or bytes.
inline double in_units(Resource resource, Amount amount) {
  const auto value = static_cast<double>(amount.value);
  return resource == Resource::cpu ? value / 1000.0 : value;
}

inline Amount from_units(Resource resource, double units) {
  return truncated(resource == Resource::cpu ? units * 1000.0 : units);
}

}  // namespace plumb::sizing
