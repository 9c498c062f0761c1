#pragma once

#include <string>

#include "kube/api/time.hpp"

namespace plumb::actors {

/// The webhook's certificate, as far as its registration is concerned.
class ServingCertificate {
 public:
  virtual ~ServingCertificate() = default;

  /// True if there is a new one. On failure the old one stays in use.
  virtual Result<bool> reload() = 0;

  virtual Time expires() const = 0;

  /// The PEM by which the API server can verify it.
  virtual Result<std::string> authority() const = 0;
};

}  // namespace plumb::actors
