#pragma once

#include <tuple>
#include <vector>

#include "kube/base/cluster_size.hpp"

// How two sizes of a cluster compare. A count that either of them lacks is left out.
namespace plumb::sizing {

/// Whether the counts are within 10% of each other. Pods come and go in the smallest cluster, so
/// they may also differ by 10.
bool is_about_same(Unit unit, std::int64_t a, std::int64_t b);

/// By nodes and pods. A count that only one of them has is a difference.
bool is_about_same(const ClusterSize& a, const ClusterSize& b);

/// Whether `size` has noticeably fewer nodes or pods than `other`.
bool is_smaller(const ClusterSize& size, const ClusterSize& other);

ClusterSize highest_counts(ClusterSize a, const ClusterSize& b);
ClusterSize lowest_counts(ClusterSize a, const ClusterSize& b);

/// The number of each count's class, where each class is `factor` times as large as the last.
ClusterSize classes_of(ClusterSize size, double factor);

/// By how much the counts have grown, as a fraction. Zero if none has.
double growth_between(const ClusterSize& from, const ClusterSize& to);

/// The two entries whose member `size` differs least, the earlier first. There must be two.
template <class Entry>
std::pair<std::size_t, std::size_t> closest_pair(const std::vector<Entry>& entries) {
  const auto distance = [&](std::pair<std::size_t, std::size_t> pair) {
    const auto& [a, b] = std::tie(entries[pair.first].size, entries[pair.second].size);
    const bool lack_other_counts = highest_counts(a, b) != highest_counts(b, a);
    return std::pair{lack_other_counts, growth_between(a, b) + growth_between(b, a)};
  };
  std::pair<std::size_t, std::size_t> closest{0, 1};
  for (std::size_t second = 2; second < entries.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      if (distance({first, second}) < distance(closest)) closest = {first, second};
    }
  }
  return closest;
}

}  // namespace plumb::sizing
