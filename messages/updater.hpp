#pragma once

// updater ─┬─ one actor per VPA
//          ├─ rate limiters, one for each `RateLimit`
//          └─ webhook monitor, eviction gate

#include "messages/leadership.hpp"
#include "sizing/update/circuit_breaker.hpp"
#include "sizing/update/plan.hpp"

namespace plumb::msg {

/// Resizes that restart nothing count as `resizes` too, unless they have a rate of their own.
enum class RateLimit : std::uint8_t { evictions, resizes, resizes_without_restart };

inline constexpr std::array rate_limits{RateLimit::resizes_without_restart, RateLimit::resizes,
                                        RateLimit::evictions};

struct Permit {
  RateLimit limit = RateLimit::evictions;
  /// At least one.
  std::size_t actions = 0;
  /// The holder has given it to itself, for a rollback or a rescue. It is not returned.
  bool is_own = false;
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
    // Replaces the VPA's waiting request. Permits are granted in the order of `FairQueue`.
    Takes<RequestPermit>,
    // The permit of a holder that exits is returned automatically.
    Takes<ReturnPermit>, Takes<Wake>>;

struct SetHold {
  enum class Source : std::uint8_t { webhook_lease, breaker, webhook_check };

  Source source = Source::webhook_lease;
  /// A webhook check applies to one namespace. The other sources apply to the whole cluster.
  Name ns;
  std::optional<sizing::Hold> hold;
};

using HoldListener = Interface<
    // Replaces that source's earlier hold.
    Takes<SetHold>>;

/// Reads the Lease that webhooks renew while they run. It reports at the start, then on
/// change.
using WebhookMonitor = Interface<Takes<Wake>>;

struct MayEvict {
  kube::ObjectKey vpa;
  std::size_t wanted = 0;
};

struct EvictionsGranted {
  std::size_t evictions = 0;
  /// Plumb does not manage the MutatingWebhookConfiguration, so each pod needs its own dry run.
  bool checks_selector = false;
  /// Why none is granted. Otherwise it is the circuit breaker.
  bool webhook_has_failed = false;
};

struct ReplacementJudged {
  kube::ObjectKey vpa;
  sizing::Replacements::Finding finding = sizing::Replacements::Finding::none;
};

struct EarlierFailures {
  std::vector<sizing::CircuitBreaker::Failure> failures;
};

/// Makes the last check before an eviction, and probes the webhook every interval.
using EvictionGate = Interface<
    // Grants none if a dry run does not reach the webhook, or while the circuit breaker is tripped.
    Answers<MayEvict, EvictionsGranted>,
    // Updates the circuit breaker.
    Takes<ReplacementJudged>,
    // Rebuilds the circuit breaker from the back-offs in statuses, before any VPA asks to evict.
    Takes<EarlierFailures>, Takes<Wake>>;

/// Replaces a VPA's `ExternalHolds`. The name is part of the trace format.
struct SetClearance {
  std::shared_ptr<const sizing::ExternalHolds> external;
};

struct Recheck {
  Round round;
};

/// One VPA's pods, budget and back-off.
using VpaUpdater = VpaObserver::extend_with<PermitHolder>::extend<
    // Replaces the holds that come from outside the VPA.
    Takes<SetClearance>,
    // The periodic resync, for those in `DueRechecks`: plans again, unless the VPA is settled.
    Takes<Recheck>, Takes<Wake>>;

/// Keeps one actor for each VPA that changes running pods.
using Updater = VpaSubscriber::extend_with<HoldListener>::extend<Takes<Wake>>;

}  // namespace plumb::msg
