#include "kube/tls/server_policy.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace plumb::kube {

namespace {

/// Those that Go counts as secure, best first.
constexpr std::array<std::string_view, 10> secure_ciphers{
    "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",       "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",       "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
    "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256", "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA",          "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA",
    "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA",          "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA"};

bool is_secure_cipher(const std::string& name) {
  return std::ranges::find(secure_ciphers, name) != secure_ciphers.end();
}

}  // namespace

std::vector<std::string> TlsPolicy::ignored_ciphers() const {
  auto names = ciphers;
  std::erase_if(names, is_secure_cipher);
  return names;
}

std::vector<std::string> TlsPolicy::offered_ciphers() const {
  auto names = ciphers;
  std::erase_if(names, std::not_fn(is_secure_cipher));
  if (names.empty()) names.assign(secure_ciphers.begin(), secure_ciphers.end());
  return names;
}

}  // namespace plumb::kube
