#pragma once

#include <algorithm>
#include <ctime>
#include <string_view>

#include <openssl/pem.h>

#include "bootstrap/listeners/openssl.hpp"
#include "kube/api/time.hpp"

namespace plumb::listeners {

using Bio = Owned<BIO, BIO_free>;

inline Bio pem_reader(std::string_view pem) {
  return Bio{BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size()))};
}

/// The first in the text, or null.
inline Owned<X509, X509_free> read_certificate(std::string_view pem) {
  return Owned<X509, X509_free>{
      PEM_read_bio_X509(pem_reader(pem).get(), nullptr, refuse_passphrase, nullptr)};
}

inline Owned<EVP_PKEY, EVP_PKEY_free> read_key(std::string_view pem) {
  return Owned<EVP_PKEY, EVP_PKEY_free>{
      PEM_read_bio_PrivateKey(pem_reader(pem).get(), nullptr, refuse_passphrase, nullptr)};
}

inline Time expiry_of(const X509* certificate) {
  std::tm utc{};
  ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &utc);
  // A certificate that never expires says 9999, which nanoseconds cannot hold.
  constexpr auto latest = std::chrono::floor<std::chrono::seconds>(Time::max());
  return std::min(std::chrono::sys_seconds{std::chrono::seconds{timegm(&utc)}}, latest);
}

}  // namespace plumb::listeners
