#include "sizing/proportional/rule_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sizing/proportional/size_comparison.hpp"

namespace plumb::sizing {
namespace {

using kube::SettledUse;

/// The base, the amount for a node and the amount for a pod. Or what they are multiplied by.
using Terms = std::array<double, 3>;

double product_of(const Terms& a, const Terms& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Terms cross_product(const Terms& a, const Terms& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// A rule must give at least `least` for these counts.
struct RuleBound {
  Terms counts;
  double least = 0;
};

/// The rule that meets all three demands exactly, if there is one.
std::optional<Terms> meeting_exactly(const RuleBound& a, const RuleBound& b, const RuleBound& c) {
  const std::array columns{cross_product(b.counts, c.counts), cross_product(c.counts, a.counts),
                           cross_product(a.counts, b.counts)};
  const double determinant = product_of(a.counts, columns[0]);
  if (determinant == 0) return std::nullopt;
  Terms rule{};
  for (std::size_t term = 0; term < rule.size(); ++term) {
    rule.at(term) = (a.least * columns[0].at(term) + b.least * columns[1].at(term) +
                     c.least * columns[2].at(term)) /
                    determinant;
  }
  return rule;
}

struct FittedTerms {
  Terms rule{};
  /// The mean of the rule's amount divided by the demand.
  double ratio = std::numeric_limits<double>::infinity();
};

/// Raises the rule until it meets every demand.
FittedTerms covering(Terms rule, std::span<const RuleBound> demands) {
  for (auto& term : rule) term = std::max(term, 0.0);
  double lowest = std::numeric_limits<double>::infinity();
  double sum = 0;
  for (const auto& [counts, least] : demands) {
    const double ratio = product_of(rule, counts) / least;
    lowest = std::min(lowest, ratio);
    sum += ratio;
  }
  if (lowest <= 0) return {};
  for (auto& term : rule) term /= lowest;
  return {rule, sum / lowest / static_cast<double>(demands.size())};
}

/// This is a linear program in three unknowns, so the best rule meets three bounds exactly. The
/// bounds are the demands, and zero for each term.
FittedTerms best_rule(std::span<const RuleBound> demands, bool per_node, bool per_pod) {
  std::vector<RuleBound> bounds{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}};
  bounds.insert(bounds.end(), demands.begin(), demands.end());
  FittedTerms best;
  for (std::size_t c = 2; c < bounds.size(); ++c) {
    for (std::size_t b = 1; b < c; ++b) {
      for (std::size_t a = 0; a < b; ++a) {
        const auto rule = meeting_exactly(bounds[a], bounds[b], bounds[c]);
        if (!rule || (!per_node && (*rule)[1] != 0) || (!per_pod && (*rule)[2] != 0)) continue;
        if (const auto found = covering(*rule, demands); found.ratio < best.ratio) best = found;
      }
    }
  }
  return best;
}

/// Nodes and pods mostly grow together, and then noise would decide between them. So a rule with
/// more terms, or with pods in place of nodes, must be clearly better.
Terms simplest_good_rule(std::span<const RuleBound> demands, bool has_nodes, bool has_pods) {
  constexpr double clearly_better = 1.04;
  FittedTerms best;
  for (const auto& [per_node, per_pod] :
       {std::pair{false, false}, {true, false}, {false, true}, {true, true}}) {
    if ((per_node && !has_nodes) || (per_pod && !has_pods)) continue;
    const auto found = best_rule(demands, per_node, per_pod);
    if (found.ratio * clearly_better < best.ratio) best = found;
  }
  return best.rule;
}

/// Keeps at least three digits, in a unit that people write.
kube::Quantity rounded_up(Resource resource, double amount) {
  const auto whole = [&](double unit) {
    return static_cast<std::int64_t>(std::ceil(amount / unit - 1e-9));
  };
  if (resource == Resource::cpu) {
    std::int64_t microcores = 1;
    while (microcores < 1000 && amount >= static_cast<double>(microcores)) microcores *= 10;
    const auto count = whole(static_cast<double>(microcores) / 1000);
    return kube::Quantity::parse(fmt::format("{}u", count * microcores)).value();
  }
  std::int64_t bytes = 1;
  while (bytes < (1 << 20) && amount >= 100.0 * 1024 * static_cast<double>(bytes)) bytes *= 1024;
  return kube::Quantity::from_units(whole(static_cast<double>(bytes)) * bytes,
                                    kube::Notation::binary);
}

}  // namespace

SizeRange range_of(std::span<const SettledUse> entries, Unit unit) {
  std::vector<std::int64_t> counts;
  for (const auto& entry : entries) {
    if (entry.size[unit]) counts.push_back(*entry.size[unit]);
  }
  if (counts.empty()) return {};
  std::ranges::sort(counts);
  SizeRange range{counts.front(), counts.back(), 1};
  for (auto last = counts.front(); const auto count : counts) {
    if (is_about_same(unit, last, count)) continue;
    last = count;
    ++range.sizes;
  }
  return range;
}

std::vector<SettledUse> entries_to_fit(std::vector<SettledUse> entries) {
  for (const auto least : {kube::Certainty::measured, kube::Certainty::leak_subtracted}) {
    auto better = entries;
    std::erase_if(better, [&](const SettledUse& one) { return one.certainty < least; });
    const auto unit = range_of(better, Unit::node).is_enough() ? Unit::node : Unit::pod;
    const auto range = range_of(better, unit);
    if (!range.is_enough()) continue;
    // Memory that is left over from a larger cluster would raise the base to it.
    std::erase_if(entries, [&](const SettledUse& one) {
      const auto count = one.size[unit].value_or(0);
      return one.certainty < least &&
             (count <= range.largest || is_about_same(unit, count, range.largest));
    });
  }
  return entries;
}

std::optional<ProportionalRule> fit_rule(std::span<const SettledUse> entries, Resource resource,
                                         double margin) {
  std::vector<SettledUse> read;
  std::ranges::copy_if(entries, std::back_inserter(read),
                       [&](const SettledUse& one) { return one.used[resource].value > 0; });
  const bool has_nodes = range_of(read, Unit::node).is_enough();
  const bool has_pods = range_of(read, Unit::pod).is_enough();
  if (!has_nodes && !has_pods) return std::nullopt;

  std::vector<RuleBound> demands;
  for (const auto& entry : read) {
    const auto& size = entry.size;
    if ((has_nodes && !size[Unit::node]) || (has_pods && !size[Unit::pod])) continue;
    demands.push_back({{1, static_cast<double>(size[Unit::node].value_or(0)),
                        static_cast<double>(size[Unit::pod].value_or(0))},
                       static_cast<double>(entry.used[resource].value) * (1 + margin)});
  }
  if (demands.empty()) return std::nullopt;
  const auto [base, per_node, per_pod] = simplest_good_rule(demands, has_nodes, has_pods);
  ProportionalRule rule{.base = rounded_up(resource, std::ceil(base - 1e-6))};
  if (per_node > 0) rule.terms[Unit::node] = {rounded_up(resource, per_node)};
  if (per_pod > 0) rule.terms[Unit::pod] = {rounded_up(resource, per_pod)};
  return rule;
}

}  // namespace plumb::sizing
