#pragma once

#include <string>
#include <vector>

#include "kube/base/cluster_size.hpp"
#include "kube/base/name.hpp"
#include "kube/base/resources.hpp"
#include "kube/base/time.hpp"

namespace plumb::sizing {

struct Percent {
  std::int64_t value = 0;

  auto operator<=>(const Percent&) const = default;
};

/// How much of one resource a container needs in a cluster of a given size.
struct ProportionalRule {
  /// `amount` for every `every` units, or part of that many.
  struct Term {
    kube::Quantity amount;
    std::int64_t every = 1;

    bool operator==(const Term&) const = default;
  };

  /// Counts are rounded up to a rung. Each rung is `factor` times the last, rounded down.
  struct Ladder {
    std::int64_t from = 16;
    kube::Quantity factor = kube::Quantity::from_milli(1500);

    bool operator==(const Ladder&) const = default;
  };

  /// The current amount is kept while the rule gives it for some count within `accept` of the real
  /// count. Otherwise it changes to the nearest amount for a count within `aim`.
  struct Band {
    Percent accept{20};
    Percent aim{10};

    bool operator==(const Band&) const = default;
  };

  kube::Quantity base;
  PerUnit<std::optional<Term>> terms;
  /// Only the largest term counts, instead of their sum.
  bool takes_largest = false;
  std::optional<Ladder> ladder;
  std::optional<kube::Quantity> max;

  /// Usage and OOM kills do not count.
  bool is_only_source = false;
  Duration shrink_after = 15min;
  /// The least that a raise adds during a surge.
  Percent stride{25};
  /// The current amount is kept while it is this close to the rule's result.
  Percent tolerance;
  std::optional<Band> band;

  bool operator==(const ProportionalRule&) const = default;
};

struct ContainerRule {
  Name container;
  Resource resource = Resource::cpu;
  ProportionalRule rule;

  bool operator==(const ContainerRule&) const = default;
};

/// In the order of the containers' names, and CPU before memory.
using RuleSet = std::vector<ContainerRule>;

/// Null if the container has no rule for the resource.
const ContainerRule* find_rule(const RuleSet& rules, const Name& container, Resource resource);

inline Amount one_stride_above(Amount amount, const ProportionalRule& rule) {
  return {amount.value + amount.value * rule.stride.value / 100};
}

/// Just the counts that the rule uses. If one of them is unknown, the error is its unit.
tl::expected<ClusterSize, Unit> counts_for(const ProportionalRule& rule, const ClusterSize& size);

// The functions below take what `counts_for` gave.

/// Exact, and then rounded up. An amount beyond `largest_estimate` comes out as just above it.
Amount amount_at(const ContainerRule& rule, const ClusterSize& size);

/// The same, unless the rule's tolerance or band keeps the current amount, `held`.
Amount amount_wanted(const ContainerRule& rule, const ClusterSize& size,
                     std::optional<Amount> held);

/// `512Mi + 500 nodes x 16Mi = 8512Mi`
std::string arithmetic_of(const ContainerRule& rule, const ClusterSize& size);

/// `0.5m` as people write it, rather than `500u`.
std::string amount_text(const kube::Quantity& amount);

/// `1 node`, `500 nodes`
std::string count_text(Unit unit, std::int64_t count);

}  // namespace plumb::sizing
