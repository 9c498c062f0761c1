#pragma once

// updater ─┬─ one actor per VPA
//          ├─ rate limiters, one for evictions and one for resizes
//          └─ webhook monitor

#include "messages/leadership.hpp"
#include "sizing/update/plan.hpp"

namespace plumb::msg {

struct Permit {
  sizing::Means means = sizing::Means::eviction;
  /// At least one.
  std::size_t actions = 0;
};

using PermitHolder = Interface<
    // The holder plans afresh, acts, and returns the permit when the server has answered.
    Takes<Permit>>;

struct RequestPermit {
  kube::ObjectKey vpa;
  PermitHolder holder;
  std::size_t actions = 0;
  bool is_urgent = false;
};

struct ReturnPermit {
  kube::ObjectKey vpa;
  std::size_t unused = 0;
};

using RateLimiter = Interface<
    // Replaces the VPA's waiting request. OOM victims go first, then namespaces take turns.
    Takes<RequestPermit>,
    // A holder that ends returns its permit by that.
    Takes<ReturnPermit>, Takes<Wake>>;

struct SetClearance {
  std::shared_ptr<const sizing::Clearance> clearance;
};

using ClearanceListener = Interface<
    // What now stops updates everywhere. Sent once at the start, and then on change.
    Takes<SetClearance>>;

/// Finds out whether a replacement pod would be sized.
using WebhookMonitor = Interface<Takes<Wake>>;

struct Recheck {
  Round round;
};

/// One VPA's pods, budget and back-off.
using VpaUpdater = VpaObserver::extend_with<PermitHolder, ClearanceListener>::extend<
    // The safety net: plans again, though nothing is known to have changed.
    Takes<Recheck>, Takes<Wake>>;

/// Keeps one actor for each VPA that changes running pods.
using Updater = VpaSubscriber::extend_with<ClearanceListener>::extend<Takes<Wake>>;

}  // namespace plumb::msg
