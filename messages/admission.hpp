#pragma once

// The webhook answers reviews on the listener's thread, from the inventory. These actors support
// it. "The configuration" is its MutatingWebhookConfiguration.

#include <functional>

#include "kube/api/webhook_configuration.hpp"
#include "messages/cluster.hpp"

namespace plumb::msg {

struct FindOwner {
  sizing::OwnerKey owner;
  /// The UID that the owner must have. If empty, any UID is accepted for a built-in kind.
  Name uid;
  /// Called on an actor's thread. A timeout counts as not found.
  std::function<void(bool is_found, const std::optional<kube::ObjectRef>& parent)> then;
};

using OwnerFinder = Interface<
    // Asks the API server about an owner that is too new for the cache. Takes a second at most.
    Takes<FindOwner>>;

struct SetServing {
  bool is_serving = false;
};

/// Renews the Lease that tells updaters that a webhook is running.
using Heartbeat = Interface<
    // The Lease is renewed only while this is true.
    Takes<SetServing>, Takes<Wake>>;

struct MayRegister {
  /// The configuration as it is stored now.
  std::optional<kube::StoredWebhook> stored;
  /// Whether its `caBundle` contains this installation's CA.
  bool trusts_us = false;
};

struct Permission {
  /// Set if permission is refused.
  std::optional<Uptime> ask_again_at;
};

struct CannotRegister {};

/// Stops `plumb run` from overwriting the configuration of another running VPA installation.
/// Traces call it `registration_guard`.
using WebhookConfigGuard = Interface<
    // Before the first permission, and after a refusal, the replica does not lead and is not Ready.
    Answers<MayRegister, Permission>,
    // RBAC denies access to the configuration. The replica may still run its other roles.
    Takes<CannotRegister>>;

/// Reloads the certificate files, and keeps the configuration up to date. Traces call it
/// `registrar`.
using WebhookConfigReconciler = Interface<Takes<Wake>>;

struct LookAgain {};
struct StopMending {};

/// Runs instead of the reconciler if Plumb issues its own certificates. It stores them in a Secret,
/// rotates them, and keeps the configuration up to date. Traces call it `certificate_keeper`.
using CertificateRotator = Interface<
    // The Secret or the configuration may have changed.
    Takes<LookAgain>,
    // Stops all writes, because Plumb may be being uninstalled.
    Takes<StopMending>, Takes<Wake>>;

}  // namespace plumb::msg
