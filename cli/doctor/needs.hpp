#pragma once

#include "config/settings.hpp"
#include "kube/api/kinds.hpp"

namespace plumb::cli::doctor {

/// What the controller does with one kind of object.
struct Need {
  std::vector<std::string_view> verbs;
  const kube::Kind* kind = nullptr;
  /// An empty namespace is the whole cluster, and an empty name is any object.
  kube::ObjectKey object;
  std::string_view subresource;
  /// What a replica does without if it lacks the right. Empty if it cannot work then.
  std::string_view loss;
  /// What grants it without the chart.
  std::string_view manifest = "deploy/rbac";

  /// `pods/eviction`, `leases.coordination.k8s.io`
  std::string resource() const;
};

/// All that a replica with these settings asks of the API server.
std::vector<Need> needs_of(const Settings& settings);

}  // namespace plumb::cli::doctor
