#include "kube/tls/certificates.hpp"

#include <algorithm>

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "kube/tls/pem.hpp"

namespace plumb::kube {
namespace {

/// A certificate and its key. Each step in making one says whether it worked.
class KeyedCertificate {
 public:
  bool read(const PemPair& pem) {
    certificate_ = read_certificate(pem.certificate);
    key_ = read_key(pem.key);
    return certificate_ && key_ && X509_check_private_key(get(), key_.get());
  }

  bool begin(std::string_view common_name, Validity validity) {
    certificate_.reset(X509_new());
    key_.reset(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
    const Owned<BIGNUM, BN_free> serial{BN_new()};
    return certificate_ && key_ && serial && X509_set_version(get(), X509_VERSION_3) &&
           BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
           BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(get())) &&
           set_time(X509_getm_notBefore(get()), validity.from) &&
           set_time(X509_getm_notAfter(get()), validity.until) &&
           X509_set_pubkey(get(), key_.get()) && add_to_subject(NID_commonName, common_name);
  }

  bool add_organizations(const std::vector<std::string>& names) const {
    return std::ranges::all_of(
        names, [&](const std::string& name) { return add_to_subject(NID_organizationName, name); });
  }

  bool add_hosts(const std::vector<std::string>& hosts) const {
    if (hosts.empty()) return true;
    const Owned<GENERAL_NAMES, GENERAL_NAMES_free> names{GENERAL_NAMES_new()};
    for (const auto& host : hosts) {
      const Owned<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> address{a2i_IPADDRESS(host.c_str())};
      auto* name = a2i_GENERAL_NAME(nullptr, nullptr, nullptr, address ? GEN_IPADD : GEN_DNS,
                                    host.c_str(), 0);
      if (!name || sk_GENERAL_NAME_push(names.get(), name) <= 0) return false;
    }
    return X509_add1_ext_i2d(get(), NID_subject_alt_name, names.get(), 0, X509V3_ADD_DEFAULT) == 1;
  }

  /// `value` is in OpenSSL's configuration syntax, so it must not be a user's text.
  bool extend(int extension, const char* value, const KeyedCertificate& issuer) const {
    X509V3_CTX context{};
    X509V3_set_ctx(&context, issuer.get(), get(), nullptr, nullptr, 0);
    const Owned<X509_EXTENSION, X509_EXTENSION_free> made{
        X509V3_EXT_conf_nid(nullptr, &context, extension, value)};
    return made && X509_add_ext(get(), made.get(), -1);
  }

  bool sign(const KeyedCertificate& issuer) const {
    return X509_set_issuer_name(get(), X509_get_subject_name(issuer.get())) &&
           X509_sign(get(), issuer.key_.get(), EVP_sha256()) > 0;
  }

  bool write(PemPair& pem) const {
    const Bio certificate{BIO_new(BIO_s_mem())};
    const Bio key{BIO_new(BIO_s_mem())};
    if (!PEM_write_bio_X509(certificate.get(), get()) ||
        !PEM_write_bio_PrivateKey(key.get(), key_.get(), nullptr, nullptr, 0, nullptr, nullptr)) {
      return false;
    }
    pem = {text_of(certificate), text_of(key)};
    return true;
  }

  X509* get() const { return certificate_.get(); }

 private:
  static bool set_time(ASN1_TIME* field, Time time) {
    return ASN1_TIME_set(field, std::chrono::system_clock::to_time_t(time)) != nullptr;
  }

  static std::string text_of(const Bio& bio) {
    char* data = nullptr;
    const auto size = BIO_get_mem_data(bio.get(), &data);
    return {data, static_cast<std::size_t>(size)};
  }

  bool add_to_subject(int field, std::string_view text) const {
    return X509_NAME_add_entry_by_NID(X509_get_subject_name(get()), field, MBSTRING_UTF8,
                                      reinterpret_cast<const unsigned char*>(text.data()),
                                      static_cast<int>(text.size()), -1, 0) == 1;
  }

  Certificate certificate_;
  Owned<EVP_PKEY, EVP_PKEY_free> key_;
};

}  // namespace

Result<PemPair> make_authority(std::string_view common_name, Validity validity) {
  KeyedCertificate own;
  PemPair pem;
  const bool made = own.begin(common_name, validity) &&
                    own.extend(NID_basic_constraints, "critical,CA:TRUE,pathlen:0", own) &&
                    own.extend(NID_key_usage, "critical,keyCertSign,digitalSignature", own) &&
                    own.extend(NID_subject_key_identifier, "hash", own) && own.sign(own) &&
                    own.write(pem);
  if (!made) return fail("cannot make the authority '{}': {}", common_name, take_openssl_error());
  return pem;
}

Result<PemPair> issue_certificate(const PemPair& authority, const CertificateSpec& spec) {
  KeyedCertificate issuer;
  if (!issuer.read(authority)) {
    return fail("the authority is not a certificate with its key: {}", take_openssl_error());
  }
  const char* purpose = spec.use == CertificateUse::serving ? "serverAuth" : "clientAuth";
  KeyedCertificate leaf;
  PemPair pem;
  const bool made = leaf.begin(spec.common_name, spec.validity) &&
                    leaf.add_organizations(spec.organizations) && leaf.add_hosts(spec.hosts) &&
                    leaf.extend(NID_basic_constraints, "critical,CA:FALSE", issuer) &&
                    leaf.extend(NID_key_usage, "critical,digitalSignature", issuer) &&
                    leaf.extend(NID_ext_key_usage, purpose, issuer) &&
                    leaf.extend(NID_authority_key_identifier, "keyid,issuer", issuer) &&
                    leaf.sign(issuer) && leaf.write(pem);
  if (!made) {
    return fail("cannot issue a certificate to '{}': {}", spec.common_name, take_openssl_error());
  }
  return pem;
}

Result<Time> verify_server(const PemPair& server, const std::string& authority,
                           const std::string& host, Time now) {
  KeyedCertificate leaf;
  if (!leaf.read(server)) return fail("not a certificate with its key: {}", take_openssl_error());
  const auto root = read_certificate(authority);
  const Owned<X509_STORE, X509_STORE_free> trusted{X509_STORE_new()};
  const Owned<X509_STORE_CTX, X509_STORE_CTX_free> check{X509_STORE_CTX_new()};
  if (!root || !X509_STORE_add_cert(trusted.get(), root.get()) ||
      !X509_STORE_CTX_init(check.get(), trusted.get(), leaf.get(), nullptr)) {
    return fail("its authority is not a certificate: {}", take_openssl_error());
  }
  auto* const demands = X509_STORE_CTX_get0_param(check.get());
  X509_VERIFY_PARAM_set_purpose(demands, X509_PURPOSE_SSL_SERVER);
  X509_VERIFY_PARAM_set_time(demands, std::chrono::system_clock::to_time_t(now));
  if (!X509_VERIFY_PARAM_set1_ip_asc(demands, host.c_str()))
    X509_VERIFY_PARAM_set1_host(demands, host.data(), host.size());
  const bool is_accepted = X509_verify_cert(check.get()) == 1;
  ERR_clear_error();
  if (!is_accepted)
    return fail("{}", X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get())));
  return std::min(expiry_of(leaf.get()), expiry_of(root.get()));
}

}  // namespace plumb::kube
