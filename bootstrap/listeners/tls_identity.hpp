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

/// What a server shows in a handshake. Safe between threads.
class TlsIdentity {
 public:
  static Result<std::shared_ptr<TlsIdentity>> load(kube::TlsFiles files,
                                                   kube::TlsPolicy policy = {});

  /// Has no files, and fails every handshake until it is given a pair to `show`.
  static std::shared_ptr<TlsIdentity> blank(kube::TlsPolicy policy = {});
  Result<> show(const kube::PemPair& pair);

  /// True if the files have changed; handshakes from now on get the new pair. On failure the old
  /// pair stays, and so it does if `check` fails for the new one. Cheap when nothing has changed,
  /// so it may be polled.
  Result<bool> reload(const std::function<Result<>(SSL_CTX&)>& check = {});

  /// Only of one that has a pair.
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
