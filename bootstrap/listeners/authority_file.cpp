#include "bootstrap/listeners/authority_file.hpp"

#include <openssl/ssl.h>

#include "kube/client/read_file.hpp"
#include "kube/tls/pem.hpp"

namespace plumb::listeners {
namespace {

/// Like the API server, it takes any certificate in the bundle for a root.
Result<> check_trust(SSL_CTX& server, const std::string& bundle) {
  const kube::Owned<X509_STORE, X509_STORE_free> roots{X509_STORE_new()};
  const kube::Owned<X509_STORE_CTX, X509_STORE_CTX_free> check{X509_STORE_CTX_new()};
  if (!roots || !check) return fail("{}", kube::take_openssl_error());
  for (const auto& root : kube::read_certificates(bundle).certificates)
    X509_STORE_add_cert(roots.get(), root.get());
  X509_STORE_set_flags(roots.get(), X509_V_FLAG_PARTIAL_CHAIN);
  STACK_OF(X509)* intermediates = nullptr;
  SSL_CTX_get0_chain_certs(&server, static_cast<void*>(&intermediates));
  const bool is_trusted = X509_STORE_CTX_init(check.get(), roots.get(),
                                              SSL_CTX_get0_certificate(&server), intermediates) &&
                          X509_verify_cert(check.get()) == 1;
  ERR_clear_error();
  if (is_trusted) return {};
  return fail("{}", X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get())));
}

}  // namespace

AuthorityFile::AuthorityFile(std::string path, const TlsIdentity& identity)
    : path_(std::move(path)) {
  adopt(read(), identity);
}

Result<bool> AuthorityFile::reload(TlsIdentity& identity) {
  auto found = read();
  auto reloaded = identity.reload([&](SSL_CTX& renewed) -> Result<> {
    const auto trust = check_trust(renewed, found.value_or(in_use_));
    if (trust || check_trust(renewed, in_use_) || !check_trust(*identity.context(), in_use_))
      return {};
    return fail("{} does not verify the new certificate: {}", path_, trust.error().message);
  });
  adopt(std::move(found), identity);
  return reloaded;
}

Result<std::string> AuthorityFile::read() const {
  auto pem = kube::read_file(path_);
  if (!pem || (!in_use_.empty() && *pem == in_use_)) return pem;
  const auto list = kube::read_certificates(*pem);
  if (!list.is_intact) return fail("{} has an incomplete or damaged PEM certificate", path_);
  if (list.certificates.empty()) return fail("{} holds no PEM certificate", path_);
  return pem;
}

void AuthorityFile::adopt(Result<std::string> found, const TlsIdentity& identity) {
  bundle_ = std::move(found);
  if (!bundle_ || *bundle_ == in_use_) return;
  const auto served = identity.context();
  const auto trust = check_trust(*served, *bundle_);
  if (trust || !check_trust(*served, in_use_)) {
    in_use_ = *bundle_;
  } else {
    bundle_ = fail("{} does not verify the certificate in use: {}", path_, trust.error().message);
  }
}

}  // namespace plumb::listeners
