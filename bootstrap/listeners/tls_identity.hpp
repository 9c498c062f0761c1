#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <openssl/types.h>

#include "kube/base/result.hpp"
#include "kube/base/time.hpp"
#include "kube/tls/certificates.hpp"
#include "kube/tls/server_policy.hpp"

namespace plumb::listeners {

/// A server's certificate, key and TLS settings. Thread-safe.
class TlsIdentity {
 public:
  static Result<std::shared_ptr<TlsIdentity>> load(kube::TlsFiles files,
                                                   kube::TlsPolicy policy = {});

  /// Has no files. Every handshake fails until `use_pair` is called.
  static std::shared_ptr<TlsIdentity> blank(kube::TlsPolicy policy = {});
  Result<> use_pair(const kube::PemPair& pair);

  /// Returns true if the files have changed and new handshakes use the new pair. The old pair stays
  /// if loading or `check` fails. It is cheap when nothing has changed, so it may be polled.
  Result<bool> reload(const std::function<Result<>(SSL_CTX&)>& check = {});

  /// Requires a certificate.
  Time expires() const;

  /// For one new connection.
  std::shared_ptr<SSL_CTX> context() const;

 private:
  TlsIdentity(kube::TlsFiles files, kube::TlsPolicy policy);

  kube::TlsFiles files_;
  kube::TlsPolicy policy_;

  std::mutex reloading_;
  std::size_t fingerprint_ = 0;

  mutable std::mutex publishing_;
  std::shared_ptr<SSL_CTX> context_;
};

}  // namespace plumb::listeners
