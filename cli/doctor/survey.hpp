#pragma once

#include "cli/common/api.hpp"
#include "cli/common/console.hpp"
#include "cli/doctor/component.hpp"
#include "kube/api/lease.hpp"
#include "kube/api/selector.hpp"
#include "kube/api/vpa.hpp"

// What the checks share, read once.
namespace plumb::cli::doctor {

/// Who last changed a field, as the API server has recorded it.
struct Writer {
  std::string program;
  Time at;

  bool is_plumb() const { return program == "plumb"; }
};

struct SeenLease {
  kube::Lease lease;
  Writer renewer;

  const kube::ObjectKey& key() const { return lease.meta.key; }
  Time renewed() const { return lease.spec.renewed.value_or(lease.meta.created); }
  bool is_held(Time now) const {
    return !lease.spec.holder.empty() && now < renewed() + lease.spec.duration;
  }
};

/// Throws `DecodeError`.
SeenLease decode_seen_lease(const kube::Json& object);

struct SeenVpa {
  kube::Vpa vpa;
  Writer recommender;
};

/// A mutating webhook of a vertical autoscaler.
struct Registration {
  Name name;
  /// Empty if it is called by its URL.
  kube::ObjectKey service;
  std::string ca_bundle;
  kube::Selector namespaces;
  bool is_sent_pods = false;
  Writer registrar;

  /// Judged by the name alone, which is how both Plumb and upstream select.
  bool covers(const Name& ns) const;
};

/// What the caller has said of the installation.
struct Hints {
  /// From `-n`, and from the context.
  Name stated_namespace;
  Name usual_namespace;
  Name account;
  /// Null unless a command line was given.
  const Command* command = nullptr;
  std::span<const std::string> flags;
};

struct Survey {
  Hints hints;
  /// By the API server's clock, since the caller's may be off.
  Time now;
  /// The installation to check.
  std::vector<Component> components;
  /// The other autoscalers that have a Deployment.
  std::vector<Component> others;
  std::optional<ApiError> deployments_unread;
  /// In every namespace, those with a name that Plumb or upstream uses by default.
  ApiResult<std::vector<SeenLease>> leases;
  ApiResult<std::vector<Registration>> registrations;
  ApiResult<std::vector<SeenVpa>> vpas;

  /// Null if it has none, or they cannot be read.
  const Registration* registration_of(const Component& component) const;

  /// Where the installation is at work, the caller's own namespace first.
  std::vector<Name> namespaces_in(const sizing::Scope& scope) const;
};

/// Fails only if the server is out of reach or does not know the caller.
Result<Survey> take_survey(Api& api, Console& console, const Hints& hints);

}  // namespace plumb::cli::doctor
