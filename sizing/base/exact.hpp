#pragma once

#include <algorithm>
#include <limits>

#include "kube/base/resources.hpp"

namespace plumb::sizing {

/// A sum or product of amounts, which an `Amount` may be too small for.
using WideAmount = Int128;

inline constexpr std::int64_t largest_amount = std::numeric_limits<std::int64_t>::max();

inline Amount saturated(WideAmount wide) {
  return {static_cast<std::int64_t>(std::clamp<WideAmount>(wide, -largest_amount, largest_amount))};
}

/// The most whole millicores or bytes within `bound`. A maximum of 1.1Gi is not a whole number.
inline Amount amount_within(Resource resource, const kube::Quantity& bound) {
  const auto amount = kube::amount_of(resource, bound);
  return kube::quantity_of(resource, amount) > bound ? Amount{amount.value - 1} : amount;
}

}  // namespace plumb::sizing
