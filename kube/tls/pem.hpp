#pragma once

#include <algorithm>
#include <ctime>
#include <string_view>
#include <vector>

#include <openssl/pem.h>

#include "kube/base/time.hpp"
#include "kube/tls/openssl.hpp"

namespace plumb::kube {

using Bio = Owned<BIO, BIO_free>;
using Certificate = Owned<X509, X509_free>;

inline Bio pem_reader(std::string_view pem) {
  return Bio{BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size()))};
}

/// The next from the reader, or null.
inline Certificate read_certificate(const Bio& reader) {
  return Certificate{PEM_read_bio_X509(reader.get(), nullptr, refuse_passphrase, nullptr)};
}

/// The first in the text, or null.
inline Certificate read_certificate(std::string_view pem) {
  return read_certificate(pem_reader(pem));
}

struct CertificateList {
  std::vector<Certificate> certificates;
  /// False if reading stopped at a damaged certificate.
  bool is_intact = false;
};

inline CertificateList read_certificates(std::string_view pem) {
  const auto reader = pem_reader(pem);
  CertificateList list;
  while (auto next = read_certificate(reader)) list.certificates.push_back(std::move(next));
  list.is_intact = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  return list;
}

inline Owned<EVP_PKEY, EVP_PKEY_free> read_key(std::string_view pem) {
  return Owned<EVP_PKEY, EVP_PKEY_free>{
      PEM_read_bio_PrivateKey(pem_reader(pem).get(), nullptr, refuse_passphrase, nullptr)};
}

/// A certificate that never expires says 9999, which a `Time` cannot hold.
inline Time time_of(const ASN1_TIME* field) {
  constexpr std::time_t year_2200 = 7'258'118'400;
  std::tm utc{};
  ASN1_TIME_to_tm(field, &utc);
  return Time{std::chrono::seconds{std::clamp<std::time_t>(timegm(&utc), 0, year_2200)}};
}

inline Time expiry_of(const X509* certificate) { return time_of(X509_get0_notAfter(certificate)); }

}  // namespace plumb::kube
