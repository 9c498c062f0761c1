#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace plumb::kube {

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
  /// The suites to offer, best first unless `ciphers` gives an order.
  std::vector<std::string> offered_ciphers() const;
};

}  // namespace plumb::kube
