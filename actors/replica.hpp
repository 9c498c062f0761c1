#pragma once

#include <functional>
#include <memory>

#include "actors/admission/reviewer.hpp"
#include "actors/admission/serving_certificate.hpp"
#include "actors/runtime/runtime.hpp"
#include "config/settings.hpp"
#include "kube/client/transport.hpp"

namespace caf {
class actor_system;  // NOLINT(readability-identifier-naming): it is CAF's.
}

namespace plumb::actors {

/// What a replica is connected to. All of it must outlive the actor system.
struct Dependencies {
  Runtime& runtime;
  kube::Transport& api;
  /// Needed only if history comes from Prometheus.
  kube::Transport* prometheus = nullptr;
  /// The webhook needs one of these two.
  ServingCertificate* certificate = nullptr;
  CertificateIssuer* issuer = nullptr;
};

/// All the actors of one process. Destroying it stops them, without releasing the Lease.
class Replica {
 public:
  /// `on_failure` is called on an actor's thread if one of the top-level actors fails.
  static std::unique_ptr<Replica> start(caf::actor_system& system, const Settings& settings,
                                        const Dependencies& dependencies,
                                        std::function<void()> on_failure);

  virtual ~Replica() = default;

  /// Stops acting, saves history and releases the Lease, all within a few seconds, and then calls
  /// `done` on an actor's thread. The webhook goes on answering.
  virtual void retire(std::function<void()> done) = 0;

  /// Null if this replica serves no webhook.
  virtual Reviewer* reviewer() = 0;
};

}  // namespace plumb::actors
