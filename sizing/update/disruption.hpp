#pragma once

#include "sizing/update/ordered_ready.hpp"
#include "sizing/update/pdb_account.hpp"
#include "sizing/update/revisions.hpp"
#include "sizing/update/room_check.hpp"
#include "sizing/update/unready_pods.hpp"

namespace plumb::sizing {

/// Checks an eviction, or a resize that restarts a container. The owner must recreate the same pod,
/// a node must have room for it, and the workload must stay as available as its owner and its
/// PodDisruptionBudget require.
///
/// A pod is never held until that same pod recovers.
class Disruptions {
 public:
  Disruptions(const PlanInputs& inputs, PlanClock& clock, std::int64_t workload_size)
      : in_(inputs), clock_(clock), workload_size_(workload_size) {}

  /// Nothing if the pod may be disrupted. It charges nothing.
  std::optional<Hold> hold_on(Action& action, const Budget& budget);

  /// Counts the disruption against the rest of the plan.
  void charge(const Action& action, Budget& budget);

  bool has_room_elsewhere(const Action& eviction, const Budget& budget) {
    return room_.has_room_elsewhere(eviction, budget);
  }

 private:
  struct Owner {
    Revisions revisions;
    OrderedReady order;
  };

  Owner& owner_of(const Budget& budget);
  std::optional<Hold> below_minimum(const Action& action, const Budget& budget) const;
  std::optional<Hold> not_recreated(const Action& eviction, const Budget& budget);
  std::optional<Hold> rollout_of(const Budget& budget);
  std::optional<Hold> too_few_available(Action& action, const Budget& budget);

  const PlanInputs& in_;
  PlanClock& clock_;
  std::int64_t workload_size_;
  std::map<kube::ObjectRef, Owner> owners_;
  RoomCheck room_{in_, clock_};
  UnreadyPods unready_{in_};
  PdbAccount pdbs_{in_};
};

}  // namespace plumb::sizing
