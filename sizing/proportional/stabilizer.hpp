#pragma once

#include "sizing/base/condition_state.hpp"
#include "sizing/settings/proportional_rule.hpp"

namespace plumb::sizing {

/// A hash that is stored with an amount, so it must stay the same between releases.
std::uint32_t fingerprint_of(const ProportionalRule& rule);

/// Whether a resize restarts the container.
enum class ResizeCost : std::uint8_t { nothing, restart };

/// Makes one amount follow its rule without flapping. The amount rises within seconds, in few
/// steps. It falls only after the cluster has been smaller for the rule's `shrinkAfter` (the quiet
/// time).
class Stabilizer {
 public:
  /// Continues from the amount that an earlier leader stored.
  explicit Stabilizer(RuleAmount rule_amount);

  /// Starts at the rule's amount.
  Stabilizer(const ContainerRule& rule, const ClusterSize& size);

  /// Starts again at the rule's amount, if the rule is no longer the one that it follows.
  void follow_edit(const ContainerRule& rule, const ClusterSize& size, Time now);

  /// Returns when to call it again, even if nothing changes.
  std::optional<Time> follow(const ContainerRule& rule, const ClusterSize& size, ResizeCost cost,
                             Time now);

  const RuleAmount& rule_amount() const { return rule_amount_; }

 private:
  std::optional<Time> follow_need(const ContainerRule& rule, const ClusterSize& size,
                                  ResizeCost cost, Time now);
  int raises_in_surge(Time now) const;
  void follow_surge(Amount exact, Time end, Time now);
  void raise(const ContainerRule& rule, const AmountAtSize& need, ResizeCost cost, Time now);
  std::optional<Time> wait_to_shrink(const AmountAtSize& need, Duration quiet_time, Time now);
  void move_to(AmountAtSize need);
  void stop_waiting();

  RuleAmount rule_amount_;
  std::optional<Time> rises_at_;
  /// These can change with every node, so `rule_amount_` gets them with a delay.
  std::optional<Time> quiet_until_;
  AmountAtSize recent_peak_;
  Surge surge_;
  std::optional<Time> states_surge_at_;
};

}  // namespace plumb::sizing
