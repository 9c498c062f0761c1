#pragma once

#include <span>

#include "kube/api/usage_by_size.hpp"

namespace plumb::sizing {

inline double hours_in(Duration span) { return to_seconds(span) / 3600; }

/// The straight line through a series of memory reads, by least squares.
struct MemoryLine {
  Time start;
  double at_start = 0;
  double per_hour = 0;
  /// Whether the slope is too steep to come from noise.
  bool is_significant = false;

  Amount at(Time time) const;
};

/// Needs three points or more.
MemoryLine line_through(std::span<const kube::MemoryPoint> points);

}  // namespace plumb::sizing
