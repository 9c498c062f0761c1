#pragma once

// updater ─┬─ one actor per VPA
//          ├─ rate limiters, one for evictions and one for resizes
//          └─ webhook monitor, eviction gate

#include "messages/leadership.hpp"
#include "sizing/update/breaker.hpp"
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
    // Replaces the VPA's waiting request. Turns are in the order of `FairQueue`.
    Takes<RequestPermit>,
    // A holder that ends returns its permit by that.
    Takes<ReturnPermit>, Takes<Wake>>;

struct SetHold {
  enum class Source : std::uint8_t { webhook_lease, breaker, probe };

  Source source = Source::webhook_lease;
  /// A probe speaks for one namespace, and the others for the whole cluster.
  Name ns;
  std::optional<sizing::Hold> hold;
};

using HoldListener = Interface<
    // Replaces what that source said before.
    Takes<SetHold>>;

/// Reads the Lease by which webhooks say that they are at work. It reports at the start, then on
/// change.
using WebhookMonitor = Interface<Takes<Wake>>;

struct MayEvict {
  kube::ObjectKey vpa;
  std::size_t wanted = 0;
};

struct EvictionsGranted {
  std::size_t evictions = 0;
  /// Somebody else has registered the webhook, so each pod's labels need a dry run of their own.
  bool doubts_selector = false;
};

struct ReplacementJudged {
  kube::ObjectKey vpa;
  sizing::Replacements::Finding finding = sizing::Replacements::Finding::none;
};

struct EarlierFailures {
  std::vector<sizing::Breaker::Failure> failures;
};

/// Has the last word before an eviction.
using EvictionGate = Interface<
    // Grants none unless a dry run has just gone through the webhook, or while the breaker is
    // tripped.
    Answers<MayEvict, EvictionsGranted>,
    // Feeds the breaker.
    Takes<ReplacementJudged>,
    // Rebuilds the breaker from the back-offs in statuses. It comes before any VPA asks to evict.
    Takes<EarlierFailures>, Takes<Wake>>;

struct SetClearance {
  std::shared_ptr<const sizing::Clearance> clearance;
};

struct Recheck {
  Round round;
};

/// One VPA's pods, budget and back-off.
using VpaUpdater = VpaObserver::extend_with<PermitHolder>::extend<
    // What now stops its updates from outside.
    Takes<SetClearance>,
    // The safety net: plans again, unless the VPA is settled and its plan has yet to run out.
    Takes<Recheck>, Takes<Wake>>;

/// Keeps one actor for each VPA that changes running pods.
using Updater = VpaSubscriber::extend_with<HoldListener>::extend<Takes<Wake>>;

}  // namespace plumb::msg
