#pragma once

// Reviews are answered on the listener's thread, from the inventory. These actors stand around it.

#include <functional>

#include "messages/cluster.hpp"

namespace plumb::msg {

struct FindParent {
  sizing::OwnerKey owner;
  /// Called on an actor's thread, with nothing if there is no parent or no answer in time.
  std::function<void(const std::optional<kube::ObjectRef>&)> found;
};

using OwnerFinder = Interface<
    // Asks the API server about a workload that is too new for the cache. Takes a second at most.
    Takes<FindParent>>;

struct SetServing {
  bool is_serving = false;
};

/// Renews the Lease that tells updaters that a webhook is at work.
using Heartbeat = Interface<
    // The Lease is renewed only while this is true.
    Takes<SetServing>, Takes<Wake>>;

/// Reloads the certificate, and keeps the webhook registered.
using Registrar = Interface<Takes<Wake>>;

struct LookAgain {};
struct StopMending {};

/// Takes the registrar's place where Plumb makes its own certificates. It shares them through a
/// Secret, rotates them, and keeps the registration as it should be.
using CertificateKeeper = Interface<
    // The Secret or the registration may have changed.
    Takes<LookAgain>,
    // It writes nothing from now on, since the installation may be on its way out.
    Takes<StopMending>, Takes<Wake>>;

}  // namespace plumb::msg
