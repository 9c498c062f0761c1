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

  /// Returns when to call it again, even if nothing changes.
  std::optional<Time> follow(const ContainerRule& rule, const ClusterSize& size, ResizeCost cost,
                             Time now);

  const RuleAmount& rule_amount() const { return rule_amount_; }

 private:
  struct Need {
    Amount amount;
    ClusterSize size;
  };

  /// A series of raises during which the cluster kept growing.
  struct Surge {
    int raises = 0;
    Amount highest;
    Time grew_at;
  };

  void follow_surge(Amount exact, Duration longest_gap, Time now);
  void raise(const ContainerRule& rule, const Need& need, ResizeCost cost, Time now);
  std::optional<Time> wait_to_shrink(const Need& need, Duration quiet_time, Time now);
  void move_to(Need need);
  void stop_waiting();

  RuleAmount rule_amount_;
  std::optional<Time> rises_at_;
  std::optional<Time> quiet_until_;
  /// The highest amount needed in the second half of the quiet time.
  Need recent_peak_;
  Surge surge_;
};

}  // namespace plumb::sizing
