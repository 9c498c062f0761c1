#pragma once

#include "cli/common/api.hpp"
#include "cli/common/component.hpp"
#include "cli/common/console.hpp"
#include "kube/api/lease.hpp"
#include "kube/api/selector.hpp"
#include "kube/api/vpa.hpp"

// The objects that several checks need. They are read once.
namespace plumb::cli::doctor {

/// Who last changed a field, as the API server has recorded it.
struct FieldManager {
  std::string program;
  Time at;

  bool is_plumb() const { return program == "plumb"; }
};

struct SeenLease {
  kube::Lease lease;
  FieldManager renewer;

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
  FieldManager recommender;
};

/// A mutating webhook of a vertical autoscaler.
struct VpaWebhook {
  Name name;
  /// Empty if it is called by its URL.
  kube::ObjectKey service;
  std::string ca_bundle;
  kube::Selector namespaces;
  bool has_rule_for_pods = false;
  FieldManager manager;

  /// Uses only the namespace's name, as the selectors of Plumb and upstream do.
  bool covers(const Name& ns) const;
};

/// What the command line says about the installation.
struct Hints {
  /// From `-n`, and from the context.
  Name stated_namespace;
  Name usual_namespace;
  Name account;
  /// Null unless a command line was given.
  const Command* command = nullptr;
  std::span<const std::string> flags;
};

struct ClusterState {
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
  ApiResult<std::vector<VpaWebhook>> webhooks;
  ApiResult<std::vector<SeenVpa>> vpas;

  /// Null if the component has no webhook, or the configurations cannot be read.
  const VpaWebhook* webhook_of(const Component& component) const;

  /// Known namespaces in the scope, the caller's own first.
  std::vector<Name> namespaces_in(const sizing::Scope& scope) const;
};

/// Fails only if the server is unreachable or rejects the caller's credentials.
Result<ClusterState> read_cluster_state(Api& api, Console& console, const Hints& hints);

}  // namespace plumb::cli::doctor
