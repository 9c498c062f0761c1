#include <gmock/gmock.h>

#include "bootstrap/listeners/tls_identity.hpp"
#include "tests/unit/client/files.hpp"

namespace plumb::loopback {
namespace {

using kube::verify_server;

TEST(ServerVerification, AcceptsOnlyWhatAClientWouldAndSaysWhyNot) {
  const Pki pki;
  const Pki stranger;
  const auto now = around_now().from + 1h;
  const auto& trusted = pki.authority.certificate;
  for (const auto* host : {"api.localhost", "127.0.0.1", "::1"})
    EXPECT_GT(must(verify_server(pki.serving, trusted, host, now)), now + 23h) << host;

  const std::vector<std::pair<Result<Time>, std::string>> refusals{
      {verify_server(pki.serving, trusted, "other.localhost", now), "hostname mismatch"},
      {verify_server(pki.serving, trusted, "127.0.0.2", now), "address mismatch"},
      {verify_server(pki.serving, trusted, "localhost", now + 25h), "expired"},
      {verify_server(pki.serving, stranger.authority.certificate, "localhost", now), "issuer"},
      {verify_server(pki.serving, "", "localhost", now), "its authority"},
      {verify_server(pki.client, trusted, "localhost", now), "purpose"},
      {verify_server({pki.serving.certificate, pki.client.key}, trusted, "localhost", now), "key"},
      {verify_server({}, trusted, "localhost", now), "not a certificate"}};
  for (const auto& [outcome, cause] : refusals)
    EXPECT_THAT(error_of(outcome), testing::HasSubstr(cause));
}

TEST(ABlankIdentity, TakesAPairAndKeepsItWhenTheNextIsBad) {
  const Pki pki;
  const auto identity = listeners::TlsIdentity::blank();
  ASSERT_TRUE(identity->use_pair(pki.serving));
  const auto shown = identity->context();
  EXPECT_FALSE(identity->use_pair({pki.serving.certificate, pki.client.key}));
  EXPECT_EQ(identity->context(), shown);
}

}  // namespace
}  // namespace plumb::loopback
