#pragma once

#include "sizing/base/condition_state.hpp"
#include "sizing/inventory/vpa_view.hpp"

namespace plumb::sizing {

/// What a VPA's proportional rules mean for decreases of one resource of one container.
struct RuleEffects {
  /// A rule raises it, and usage may raise it further.
  bool has_floor_rule = false;
  /// It is an add-on's, and no rule will raise it ahead of the next surge.
  bool keeps_template = false;
  /// The target does not show what it needs, since the usage or the cluster's size is unknown.
  bool is_need_unknown = false;
  /// The rule's amount has just fallen. What is above the proven size waits for nothing.
  bool gives_back = false;
  /// The rule's amount. Zero if there is none.
  Amount amount;
  /// The most that a floor for usage may keep. Unset if all usage counts.
  std::optional<kube::Allocation> most_for_usage;
};

/// Reads the rules from the VPA's annotation, and their amounts from its status.
class StatedRules {
 public:
  explicit StatedRules(const VpaView& view);

  RuleEffects effects_on(const Name& container, Resource resource) const;

  /// Whether something that used that much at that time was in a much larger cluster, whose
  /// amount the rule has given back since.
  bool was_in_surge(const Name& container, Resource resource, Amount used, Time at) const;

 private:
  const VpaView& view_;
  std::vector<RuleAmount> amounts_;
};

}  // namespace plumb::sizing
