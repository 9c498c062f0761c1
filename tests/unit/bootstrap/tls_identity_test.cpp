#include "bootstrap/listeners/tls_identity.hpp"

#include <gmock/gmock.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "bootstrap/listeners/http_server.hpp"
#include "kube/tls/openssl.hpp"
#include "tests/unit/client/files.hpp"
#include "tests/unit/client/wire.hpp"

namespace plumb::loopback {
namespace {

using kube::Owned;
using listeners::TlsIdentity;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A client that trusts one authority and expects one name.
class TlsClient {
 public:
  TlsClient(std::uint16_t port, const std::string& authority_file, const char* name, int version)
      : wire_(Wire::dial(port)) {
    SSL_CTX_load_verify_file(context_.get(), authority_file.c_str());
    SSL_CTX_set_verify(context_.get(), SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set_max_proto_version(context_.get(), version);
    session_.reset(SSL_new(context_.get()));
    SSL_set1_host(session_.get(), name);
    SSL_set_fd(session_.get(), wire_.socket());
    connected_ = SSL_connect(session_.get()) == 1;
    ERR_clear_error();
  }

  bool is_served() const {
    const std::string request = "GET / HTTP/1.1\r\n\r\n";
    std::array<char, 512> answer{};
    return connected_ &&
           SSL_write(session_.get(), request.data(), static_cast<int>(request.size())) > 0 &&
           SSL_read(session_.get(), answer.data(), answer.size()) > 0;
  }

  std::string cipher() const {
    return SSL_CIPHER_standard_name(SSL_get_current_cipher(session_.get()));
  }

 private:
  Wire wire_;
  Owned<SSL_CTX, SSL_CTX_free> context_{SSL_CTX_new(TLS_client_method())};
  Owned<SSL, SSL_free> session_;
  bool connected_ = false;
};

class TlsServing : public ::testing::Test {
 protected:
  TlsServing() { install(pki.serving_for({"first.localhost"})); }

  void install(const kube::PemPair& pair) {
    folder.write("tls.crt", pair.certificate);
    folder.write("tls.key", pair.key);
  }

  void start(const kube::TlsPolicy& policy = {}, const listeners::HttpLimits& limits = {}) {
    identity = must(TlsIdentity::load(files, policy));
    server = must(listeners::HttpServer::start(
        {{"127.0.0.1"}, identity, limits}, [](const auto&, const auto& respond) { respond({}); }));
  }

  TlsClient client(const char* name = "first.localhost", int version = TLS1_3_VERSION) {
    return {server->port(), folder.write("ca.crt", pki.authority.certificate), name, version};
  }

  Folder folder;
  Pki pki;
  kube::TlsFiles files{folder.path("tls.crt"), folder.path("tls.key")};
  std::shared_ptr<TlsIdentity> identity;
  std::unique_ptr<listeners::HttpServer> server;
};

TEST_F(TlsServing, GivesNewHandshakesTheReloadedPairWhileOldConnectionsCarryOn) {
  start();
  const auto early = client();
  EXPECT_FALSE(must(identity->reload()));

  const kube::Validity longer{around_now().from, around_now().until + 48h};
  install(pki.serving_for({"second.localhost"}, longer));
  EXPECT_TRUE(must(identity->reload()));
  EXPECT_EQ(identity->expires(), longer.until);
  EXPECT_TRUE(client("second.localhost").is_served());
  EXPECT_FALSE(client("first.localhost").is_served());
  EXPECT_TRUE(early.is_served());
}

TEST_F(TlsServing, KeepsTheOldPairUntilBothFilesAreRight) {
  start();
  const auto next = pki.serving_for({"second.localhost"});
  folder.write("tls.crt", next.certificate);
  for (int poll = 0; poll < 2; ++poll) {
    EXPECT_THAT(error_of(identity->reload()), HasSubstr(files.key + " as the PEM key"));
  }
  EXPECT_TRUE(client().is_served());
  folder.write("tls.key", next.key);
  EXPECT_TRUE(must(identity->reload()));
}

TEST_F(TlsServing, NamesTheFileThatItCannotUse) {
  EXPECT_THAT(error_of(TlsIdentity::load({folder.path("absent"), files.key})),
              HasSubstr("absent as a PEM certificate: No such file"));
  EXPECT_THAT(error_of(TlsIdentity::load({folder.write("junk", "junk"), files.key})),
              HasSubstr("junk as a PEM certificate"));
  EXPECT_THAT(error_of(TlsIdentity::load({files.certificate, folder.path()})),
              HasSubstr(folder.path() + " as the PEM key"));
}

TEST_F(TlsServing, HoldsToItsMinimumVersion) {
  start();
  EXPECT_TRUE(client("first.localhost", TLS1_2_VERSION).is_served());
  start({.min_version = kube::TlsVersion::tls1_3});
  EXPECT_FALSE(client("first.localhost", TLS1_2_VERSION).is_served());
  EXPECT_TRUE(client().is_served());
}

TEST_F(TlsServing, OffersTheChosenCiphersAndTellsWhichItIgnores) {
  const std::string chacha = "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256";
  const kube::TlsPolicy policy{.ciphers = {"ALL", chacha, "TLS_RSA_WITH_RC4_128_SHA"}};
  EXPECT_THAT(policy.ignored_ciphers(), ElementsAre("ALL", "TLS_RSA_WITH_RC4_128_SHA"));
  start(policy);
  EXPECT_EQ(client("first.localhost", TLS1_2_VERSION).cipher(), chacha);
  start({.ciphers = {"mistyped"}});
  EXPECT_EQ(client("first.localhost", TLS1_2_VERSION).cipher(),
            "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256");
}

TEST_F(TlsServing, DropsAStalledHandshake) {
  start({}, {.transfer = 50ms});
  Wire stalled{Wire::dial(server->port())};
  stalled.send("\x16\x03");
  EXPECT_EQ(stalled.read_all(), "");
}

TEST_F(TlsServing, IsNotTrustedWithAClientsCertificate) {
  install(must(kube::issue_certificate(
      pki.authority,
      {kube::CertificateUse::client, "ann", {}, {"first.localhost"}, around_now()})));
  start();
  EXPECT_FALSE(client().is_served());
}

TEST(Certificates, CarryAClientsNameAndGroupsAsText) {
  const auto pair = must(kube::issue_certificate(
      Pki{}.authority,
      {kube::CertificateUse::client, "ann", {"dev", "ops"}, {"a,DNS:b"}, around_now()}));
  const Owned<BIO, BIO_free> text{BIO_new_mem_buf(pair.certificate.c_str(), -1)};
  const Owned<X509, X509_free> certificate{
      PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr)};
  std::array<char, 100> subject{};
  X509_NAME_oneline(X509_get_subject_name(certificate.get()), subject.data(), subject.size());
  EXPECT_STREQ(subject.data(), "/CN=ann/O=dev/O=ops");
  EXPECT_EQ(X509_check_host(certificate.get(), "b", 0, 0, nullptr), 0);
}

TEST(Certificates, AreNotIssuedByABrokenAuthorityOrToAnOverlongName) {
  const Pki pki;
  EXPECT_THAT(error_of(kube::issue_certificate({pki.authority.certificate, pki.client.key}, {})),
              HasSubstr("the authority is not a certificate with its key"));
  EXPECT_THAT(error_of(kube::make_authority(std::string(65, 'a'), around_now())),
              HasSubstr("too long"));
}

}  // namespace
}  // namespace plumb::loopback
