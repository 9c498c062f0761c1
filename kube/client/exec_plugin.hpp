#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "kube/client/endpoint.hpp"
#include "kube/client/tls_material.hpp"

namespace plumb::kube {

/// A token, a certificate with its key, or both.
struct ExecCredential {
  std::string token;
  std::string certificate;
  std::string key;
  std::optional<Time> expires;
};

/// Runs the endpoint's plugin and waits for it. `authority` is the cluster's, as PEM.
Result<ExecCredential> run_exec_plugin(const Endpoint& endpoint, const std::string& authority,
                                       const std::stop_token& stop);

}  // namespace plumb::kube
