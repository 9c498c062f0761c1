#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <openssl/types.h>

#include "bootstrap/listeners/certificates.hpp"
#include "kube/api/result.hpp"
#include "kube/api/time.hpp"

namespace plumb::listeners {

/// Paths of PEM files. Intermediates may follow the certificate.
struct TlsFiles {
  std::string certificate;
  std::string key;
};

enum class TlsVersion : std::uint8_t { tls1_2, tls1_3 };

struct TlsPolicy {
  TlsVersion min_version = TlsVersion::tls1_2;
  /// IANA names of TLS 1.2 suites. If none is usable, every secure suite is offered.
  std::vector<std::string> ciphers;

  /// Those of `ciphers` that have no effect: unknown, insecure, or not of TLS 1.2.
  std::vector<std::string> ignored_ciphers() const;
};

/// What a server shows in a handshake. Safe between threads.
class TlsIdentity {
 public:
  static Result<std::shared_ptr<TlsIdentity>> load(TlsFiles files, TlsPolicy policy = {});

  /// Has no files, and fails every handshake until it is given a pair to `show`.
  static std::shared_ptr<TlsIdentity> blank(TlsPolicy policy = {});
  Result<> show(const PemPair& pair);

  /// True if the files have changed; handshakes from now on get the new pair. On failure the old
  /// pair stays, and so it does if `check` fails for the new one. Cheap when nothing has changed,
  /// so it may be polled.
  Result<bool> reload(const std::function<Result<>(SSL_CTX&)>& check = {});

  /// Only of one that has a pair.
  Time expires() const;

  /// For one new connection.
  std::shared_ptr<SSL_CTX> context() const;

 private:
  TlsIdentity(TlsFiles files, TlsPolicy policy);

  TlsFiles files_;
  TlsPolicy policy_;

  std::mutex reloading_;
  std::size_t fingerprint_ = 0;

  mutable std::mutex publishing_;
  std::shared_ptr<SSL_CTX> context_;
};

}  // namespace plumb::listeners
