#include "kube/client/tls_material.hpp"

#include "kube/base/scanner.hpp"
#include "kube/client/read_file.hpp"
#include "kube/tls/pem.hpp"

namespace plumb::kube {
namespace {

/// The first of the certificates, provided that every one of them parses.
Certificate first_certificate(const std::string& pem) {
  auto [certificates, is_intact] = read_certificates(pem);
  return is_intact && !certificates.empty() ? std::move(certificates.front()) : nullptr;
}

Result<> check_client_pair(const TlsMaterial& material) {
  if (material.key.empty()) return fail("the client certificate has no key");
  if (material.certificate.empty()) return fail("the client key has no certificate");
  const auto certificate = first_certificate(material.certificate);
  if (!certificate) return fail("the client certificate is not a PEM certificate");
  const auto key = read_key(material.key);
  const bool matches = key && X509_check_private_key(certificate.get(), key.get()) == 1;
  ERR_clear_error();
  if (!key) return fail("the client key is not an unencrypted PEM key");
  if (!matches) return fail("the client key does not belong to the client certificate");
  return {};
}

Result<std::string> read_pem(const PemSource& source) {
  if (source.file.empty()) return source.text;
  auto text = read_file(source.file);
  if (text && trim(*text).empty()) return fail("{} is empty", source.file);
  return text;
}

}  // namespace

Result<TlsMaterial> read_tls_material(const TlsSettings& settings) {
  auto authority = read_pem(settings.authority);
  if (!authority) return fail("certificate authority: {}", authority.error().message);
  auto certificate = read_pem(settings.client_certificate);
  if (!certificate) return fail("client certificate: {}", certificate.error().message);
  auto key = read_pem(settings.client_key);
  if (!key) return fail("client key: {}", key.error().message);
  return TlsMaterial{std::move(*authority), std::move(*certificate), std::move(*key)};
}

Result<> check_tls_material(const TlsMaterial& material) {
  if (!material.authority.empty() && !first_certificate(material.authority)) {
    return fail("the certificate authority is not a PEM certificate");
  }
  if (material.certificate.empty() && material.key.empty()) return {};
  return check_client_pair(material);
}

}  // namespace plumb::kube
