#pragma once

#include <functional>
#include <unordered_map>

#include "sizing/update/action_tracker.hpp"
#include "sizing/update/plan_clock.hpp"

namespace plumb::sizing {

/// A resize that has been sent, and that the kubelet has neither applied nor turned down.
struct ResizeInFlight {
  Name node;
  Name pod_uid;
  Time since;

  bool operator==(const ResizeInFlight&) const = default;
};

/// They are read from the pods, so a new leader finds those of the old one.
std::vector<ResizeInFlight> resizes_in_flight(const VpaView& view, const ActionTracker& tracker,
                                              Time now);

/// Keeps one plan from giving a node more resizes than its kubelet should handle at once.
class NodeResizes {
 public:
  /// Gives those of all VPAs. If it is unset, there is no limit.
  using Lookup = std::function<std::vector<ResizeInFlight>(const Name& node)>;

  static constexpr std::int64_t most_at_once = 3;
  /// A resize that is stuck must not keep all others from its node.
  static constexpr Duration counted_for = 5min;

  NodeResizes(const Lookup& lookup, PlanClock& clock, Time now)
      : lookup_(lookup), clock_(clock), now_(now) {}

  std::optional<Hold> hold_on(const Action& resize);
  void charge(const Action& resize) { ++planned_[resize.pod->node]; }

 private:
  const Lookup& lookup_;
  PlanClock& clock_;
  Time now_;
  std::unordered_map<Name, std::int64_t> planned_;
};

}  // namespace plumb::sizing
