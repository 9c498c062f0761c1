#pragma once

#include <map>

#include "sizing/update/budget.hpp"
#include "sizing/update/plan_inputs.hpp"
#include "sizing/update/room_account.hpp"

namespace plumb::sizing {

/// Checks that a pod's replacement can be scheduled, counting the plan's earlier replacements.
class RoomCheck {
 public:
  RoomCheck(const PlanInputs& inputs, PlanClock& clock);

  std::optional<Hold> hold_on(const Action& eviction, const Budget& budget);
  void charge(const Action& eviction, const PodGroup& group);

  /// Whether another node has room for the replacement, or one will be added. For a pod that may be
  /// tied to its node, this is true only while the pod is down.
  bool has_room_elsewhere(const Action& eviction, const Budget& budget);

 private:
  bool could_use_new_node(const kube::Pod& pod, const Budget& budget) const;
  bool gets_new_node(const kube::Pod& pod, const Budget& budget) const;
  const kube::Pod* competitor_for(const kube::Pod& pod, const RoomAccount& room) const;
  /// Null if no node is known.
  RoomAccount* room_for(const Action& eviction, const PodGroup& group);
  PerResource<Amount> size_of_replacement(const Action& eviction) const;

  const PlanInputs& in_;
  PlanClock& clock_;
  /// A replacement has found no node lately.
  bool has_failed_;
  /// By owner.
  std::map<kube::ObjectRef, std::optional<RoomAccount>> rooms_;
};

}  // namespace plumb::sizing
