#pragma once

#include <string>

#include "kube/api/keyring.hpp"

namespace plumb::actors {

/// The webhook's certificate, read from files.
class ServingCertificate {
 public:
  virtual ~ServingCertificate() = default;

  /// True if there is a new one. On failure the old one stays in use.
  virtual Result<bool> reload() = 0;

  virtual Time expires() const = 0;

  /// The CA certificate as PEM, for the `caBundle`.
  virtual Result<std::string> authority() const = 0;
};

/// Issues, verifies and serves Plumb's self-signed certificates.
class CertificateIssuer {
 public:
  virtual ~CertificateIssuer() = default;

  /// A pair for the webhook's host, from a new authority whose key is then thrown away.
  virtual Result<kube::ServingPair> issue(Time now, Duration lifetime) const = 0;

  /// When the pair expires, provided that a client which trusts its authority would accept it now.
  virtual Result<Time> verify(const kube::ServingPair& pair, Time now) const = 0;

  /// Serves this pair in all later TLS handshakes.
  virtual Result<> show(const kube::ServingPair& pair) = 0;
};

}  // namespace plumb::actors
