#include "bootstrap/listeners/tls_identity.hpp"

#include <algorithm>

#include <openssl/ssl.h>

#include "kube/client/read_file.hpp"
#include "kube/tls/pem.hpp"

namespace plumb::listeners {
namespace {

std::string openssl_cipher_list(const kube::TlsPolicy& policy) {
  auto names = policy.offered_ciphers();
  for (auto& name : names) name = OPENSSL_cipher_name(name.c_str());
  return fmt::to_string(fmt::join(names, ":"));
}

/// Parsing a pair takes milliseconds; this takes microseconds.
std::size_t fingerprint_of(const kube::TlsFiles& files) {
  return std::hash<std::string>{}(kube::read_file(files.certificate).value_or("") +
                                  kube::read_file(files.key).value_or(""));
}

Result<std::shared_ptr<SSL_CTX>> make_blank_context(const kube::TlsPolicy& policy) {
  std::shared_ptr<SSL_CTX> owner{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  auto* context = owner.get();
  const long version =
      policy.min_version == kube::TlsVersion::tls1_3 ? TLS1_3_VERSION : TLS1_2_VERSION;
  if (!context || !SSL_CTX_set_min_proto_version(context, version) ||
      !SSL_CTX_set_cipher_list(context, openssl_cipher_list(policy).c_str())) {
    return fail("cannot set up TLS: {}", kube::take_openssl_error());
  }
  SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_NO_RENEGOTIATION);
  // Tickets let clients resume without any memory held here.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_default_passwd_cb(context, kube::refuse_passphrase);
  return owner;
}

Result<std::shared_ptr<SSL_CTX>> make_context(const kube::TlsFiles& files,
                                              const kube::TlsPolicy& policy) {
  auto owner = make_blank_context(policy);
  if (!owner) return owner;
  auto* context = owner->get();
  if (!SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str())) {
    return fail("cannot use {} as a PEM certificate: {}", files.certificate,
                kube::take_openssl_error());
  }
  if (!SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM) ||
      !SSL_CTX_check_private_key(context)) {
    return fail("cannot use {} as the PEM key of {}: {}", files.key, files.certificate,
                kube::take_openssl_error());
  }
  return owner;
}

}  // namespace

TlsIdentity::TlsIdentity(kube::TlsFiles files, kube::TlsPolicy policy)
    : files_(std::move(files)), policy_(std::move(policy)) {}

Result<std::shared_ptr<TlsIdentity>> TlsIdentity::load(kube::TlsFiles files,
                                                       kube::TlsPolicy policy) {
  std::shared_ptr<TlsIdentity> identity{new TlsIdentity{std::move(files), std::move(policy)}};
  if (const auto loaded = identity->reload(); !loaded) return fail(loaded.error());
  return identity;
}

std::shared_ptr<TlsIdentity> TlsIdentity::blank(kube::TlsPolicy policy) {
  std::shared_ptr<TlsIdentity> identity{new TlsIdentity{{}, std::move(policy)}};
  identity->context_ = {SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  return identity;
}

Result<> TlsIdentity::use_pair(const kube::PemPair& pair) {
  auto fresh = make_blank_context(policy_);
  if (!fresh) return fail(fresh.error());
  const auto certificate = kube::read_certificate(pair.certificate);
  const auto key = kube::read_key(pair.key);
  if (!certificate || !key ||
      !SSL_CTX_use_cert_and_key(fresh->get(), certificate.get(), key.get(), nullptr, 1)) {
    return fail("cannot serve the certificate: {}", kube::take_openssl_error());
  }
  const std::scoped_lock lock{publishing_};
  context_ = std::move(*fresh);
  return {};
}

Result<bool> TlsIdentity::reload(const std::function<Result<>(SSL_CTX&)>& check) {
  const std::scoped_lock one_at_a_time{reloading_};
  const auto fingerprint = fingerprint_of(files_);
  if (context() && fingerprint == fingerprint_) return false;
  auto fresh = make_context(files_, policy_);
  if (!fresh) return fail(fresh.error());
  if (const auto fit = check ? check(**fresh) : Result<>{}; !fit) return fail(fit.error());
  fingerprint_ = fingerprint;
  const std::scoped_lock lock{publishing_};
  context_ = std::move(*fresh);
  return true;
}

Time TlsIdentity::expires() const {
  return kube::expiry_of(SSL_CTX_get0_certificate(context().get()));
}

std::shared_ptr<SSL_CTX> TlsIdentity::context() const {
  const std::scoped_lock lock{publishing_};
  return context_;
}

}  // namespace plumb::listeners
