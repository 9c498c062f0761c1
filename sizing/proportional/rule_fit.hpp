#pragma once

#include <span>

#include "kube/api/usage_by_size.hpp"
#include "sizing/settings/proportional_rule.hpp"

// Finds the rule that covers what an add-on has used at each size of the cluster.
namespace plumb::sizing {

/// The entries that a rule can rest on. Less certain ones count only if the others are too few,
/// or for a larger cluster than theirs.
std::vector<kube::SettledUse> entries_to_fit(std::vector<kube::SettledUse> entries);

/// How far the entries reach in one count.
struct SizeRange {
  std::int64_t smallest = 0;
  std::int64_t largest = 0;
  /// Counts that are about the same are one size.
  std::int64_t sizes = 0;

  bool is_enough() const { return sizes >= 3 && largest >= 2 * smallest; }
};

SizeRange range_of(std::span<const kube::SettledUse> entries, Unit unit);

/// The `base`, `perNode` and `perPod` that give at least each entry's usage plus the margin, with
/// the least to spare. Nothing unless the range of nodes or of pods is enough.
std::optional<ProportionalRule> fit_rule(std::span<const kube::SettledUse> entries,
                                         Resource resource, double margin);

}  // namespace plumb::sizing
