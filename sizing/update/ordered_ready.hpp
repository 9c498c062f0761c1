#pragma once

#include "sizing/update/budget.hpp"
#include "sizing/update/plan_inputs.hpp"

namespace plumb::sizing {

/// An `OrderedReady` StatefulSet creates a pod only while all of lower ordinals are available. This
/// keeps a disruption from leaving it unable to create one. It does not apply to other owners.
class OrderedReady {
 public:
  OrderedReady(const Budget& budget, const ActionTracker& tracker, PlanClock& clock);

  std::optional<Hold> hold_on(const Action& action, PlanClock& clock) const;
  void charge(const Action& action);

 private:
  struct Gap {
    std::int64_t ordinal;
    /// Null if there is none, or if this plan has made the gap.
    const kube::Pod* pod = nullptr;
  };

  kube::ObjectRef owner_;
  bool applies_ = false;
  std::optional<Gap> first_unavailable_;
  /// The last ordinal whose pod has just been disrupted, and is still to be created again.
  std::optional<Gap> last_absent_;
};

}  // namespace plumb::sizing
