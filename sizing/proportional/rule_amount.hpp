#pragma once

#include <span>

#include "kube/api/vpa.hpp"
#include "sizing/settings/proportional_rule.hpp"

namespace plumb::sizing {

/// The amount that a rule has in force for one resource of one container.
///
/// It is stored in a condition of the VPA, as a sentence that people and the next leader both read.
/// That is written together with the recommendation, and needs neither usage nor checkpoints.
struct RuleAmount {
  Name container;
  Resource resource = Resource::cpu;
  Amount amount;
  bool is_only_source = false;
  /// The counts when the amount was set.
  ClusterSize set_at;
  /// Tells whether the rule has been edited since.
  std::uint32_t rule = 0;
  std::optional<Time> shrinks_at;

  bool is_for(const Name& name, Resource which) const {
    return container == name && resource == which;
  }
  bool operator==(const RuleAmount&) const = default;
};

std::uint32_t fingerprint_of(const ProportionalRule& rule);

kube::Condition condition_for(std::span<const RuleAmount> rule_amounts);

/// A sentence that cannot be read is left out.
std::vector<RuleAmount> rule_amounts_in(const kube::VpaStatus& status);

}  // namespace plumb::sizing
