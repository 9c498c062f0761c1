#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kube/base/result.hpp"
#include "kube/base/time.hpp"

namespace plumb::kube {

/// A certificate and its P-256 key, both as PEM.
struct PemPair {
  std::string certificate;
  std::string key;
};

struct Validity {
  Time from;
  Time until;
};

enum class CertificateUse : std::uint8_t { serving, client };

struct CertificateSpec {
  CertificateUse use = CertificateUse::serving;
  /// To Kubernetes, a client's user name and its groups. At most 64 characters each.
  std::string common_name;
  std::vector<std::string> organizations;
  /// The DNS names and IP addresses that a server answers to.
  std::vector<std::string> hosts;
  Validity validity;
};

/// A self-signed authority with a new key.
Result<PemPair> make_authority(std::string_view common_name, Validity validity);

/// A new key, and a certificate for it that `authority` has signed.
Result<PemPair> issue_certificate(const PemPair& authority, const CertificateSpec& spec);

/// Checks that a client which trusts `authority` would accept `server` as `host` at `now`. Returns
/// the earlier expiry of the two certificates.
Result<Time> verify_server(const PemPair& server, const std::string& authority,
                           const std::string& host, Time now);

}  // namespace plumb::kube
