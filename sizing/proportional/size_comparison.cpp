#include "sizing/proportional/size_comparison.hpp"

#include <algorithm>
#include <cmath>

namespace plumb::sizing {

bool is_about_same(Unit unit, std::int64_t a, std::int64_t b) {
  constexpr std::int64_t pods_that_come_and_go = 10;
  const auto difference = std::abs(a - b);
  return 10 * difference <= std::min(a, b) ||
         (unit == Unit::pod && difference <= pods_that_come_and_go);
}

bool is_about_same(const ClusterSize& a, const ClusterSize& b) {
  return std::ranges::all_of(std::array{Unit::node, Unit::pod}, [&](Unit unit) {
    return a[unit] && b[unit] ? is_about_same(unit, *a[unit], *b[unit]) : a[unit] == b[unit];
  });
}

bool is_smaller(const ClusterSize& size, const ClusterSize& other) {
  return !is_about_same(size, highest_counts(size, other));
}

ClusterSize highest_counts(ClusterSize a, const ClusterSize& b) {
  for (const auto unit : all_units) {
    if (a[unit] && b[unit]) a[unit] = std::max(a[unit], b[unit]);
  }
  return a;
}

/// An unknown count may have been the lowest.
ClusterSize lowest_counts(ClusterSize a, const ClusterSize& b) {
  for (const auto unit : all_units) a[unit] = std::min(a[unit], b[unit]);
  return a;
}

ClusterSize classes_of(ClusterSize size, double factor) {
  for (auto& count : size.values) {
    if (!count) continue;
    const auto steps = std::log(std::max(static_cast<double>(*count), 1.0)) / std::log(factor);
    // A count that is an exact power must not fall short by rounding.
    count = static_cast<std::int64_t>(steps + 1e-9);
  }
  return size;
}

double growth_between(const ClusterSize& from, const ClusterSize& to) {
  double growth = 0;
  for (const auto unit : {Unit::node, Unit::pod}) {
    if (!from[unit] || !to[unit]) continue;
    const auto least = unit == Unit::pod ? 100.0 : 1.0;
    growth = std::max(growth, static_cast<double>(*to[unit] - *from[unit]) /
                                  std::max(static_cast<double>(*from[unit]), least));
  }
  return growth;
}

}  // namespace plumb::sizing
