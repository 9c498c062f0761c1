#pragma once

// Reviews are answered on the listener's thread, from the inventory. These actors stand around it.

#include <functional>

#include "kube/api/webhook_configuration.hpp"
#include "messages/cluster.hpp"

namespace plumb::msg {

struct FindOwner {
  sizing::OwnerKey owner;
  /// The UID that it must have. If empty, any will do for a built-in kind.
  Name uid;
  /// Called on an actor's thread. It is not found either if there is no answer in time.
  std::function<void(bool is_found, const std::optional<kube::ObjectRef>& parent)> then;
};

using OwnerFinder = Interface<
    // Asks the API server about an owner that is too new for the cache. Takes a second at most.
    Takes<FindOwner>>;

struct SetServing {
  bool is_serving = false;
};

/// Renews the Lease that tells updaters that a webhook is at work.
using Heartbeat = Interface<
    // The Lease is renewed only while this is true.
    Takes<SetServing>, Takes<Wake>>;

struct MayRegister {
  /// What the configuration has now.
  std::optional<kube::StoredWebhook> stored;
  /// Whether its bundle has this installation's CA.
  bool trusts_us = false;
};

struct Permission {
  /// Set for a refusal.
  std::optional<Uptime> ask_again_at;
};

struct CannotRegister {};

/// Keeps `plumb run` out of the way of another installation that serves the same configuration.
using RegistrationGuard = Interface<
    // Until it has given permission, and after each refusal, the replica neither leads nor is
    // Ready.
    Answers<MayRegister, Permission>,
    // RBAC does not let the replica find out, which must not keep it from its other roles.
    Takes<CannotRegister>>;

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
