#include "kube/base/nearest.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "kube/base/text.hpp"

namespace plumb::kube {
namespace {

/// Cut at the length of the longest Kubernetes name, which bounds the work.
std::string comparable(std::string_view name) { return lower_case(name.substr(0, 253)); }

bool is_part_of(std::string_view part, std::string_view whole) {
  return part.size() >= 3 && whole.find(part) != std::string_view::npos;
}

}  // namespace

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  auto last = row;
  auto before_last = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replaced = from[i - 1] == to[j - 1] ? 0 : 1;
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + replaced});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = std::min(row[j], before_last[j - 2] + 1);
    }
  }
  return row.back();
}

std::optional<std::string_view> nearest(std::string_view mistyped,
                                        std::span<const std::string_view> real) {
  const auto typed = comparable(mistyped);
  // The name breaks a tie, so that the order of `real` does not matter.
  std::optional<std::pair<std::size_t, std::string_view>> best;
  for (const auto name : real) {
    const auto other = comparable(name);
    const std::pair found{edit_distance(typed, other), name};
    const bool is_alike = 2 * found.first < std::max(typed.size(), other.size()) ||
                          is_part_of(typed, other) || is_part_of(other, typed);
    if (is_alike && (!best || found < *best)) best = found;
  }
  return best ? std::optional{best->second} : std::nullopt;
}

}  // namespace plumb::kube
