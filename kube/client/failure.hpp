#pragma once

#include <string>
#include <vector>

#include "kube/api/kinds.hpp"
#include "kube/client/request.hpp"

namespace plumb::kube {

/// The `Status` object of an error response. Any other body becomes the message.
struct ApiStatus {
  struct Cause {
    std::string reason;
    std::string message;
  };

  std::string message;
  /// The object that it is about, if any.
  std::string name;
  std::vector<Cause> causes;

  const Cause* cause(std::string_view reason) const;
};

ApiStatus status_of(const Response& response);

/// Whether RBAC refused the request, rather than a quota or a policy.
bool lacks_permission(const Response& response);

/// Whether it is a 429 from a busy API server, not from a PodDisruptionBudget or a webhook.
bool is_overload(const Response& response);

/// One line on why a request failed.
std::string describe(const Response& response);

/// The same, with the remedy for a missing RBAC permission, CRD or metrics API. `verbs` are the
/// verbs that the caller needs on `kind`.
std::string describe(const Response& response, const Kind& kind, std::string_view verbs);

}  // namespace plumb::kube
