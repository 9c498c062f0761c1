#include <nlohmann/json.hpp>

#include "kube/base/base64.hpp"
#include "kube/client/read_file.hpp"
#include "tests/unit/client/transport_fixture.hpp"

namespace plumb::loopback {
namespace {

using kube::Failure;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

using Logins = TransportFixture;

TEST_F(Logins, UseAPasswordFromTheEndpointOrElseFromItsUrl) {
  endpoint.server.insert(8, "bob:p%40ss@");
  EXPECT_EQ(whoami(), "Basic " + kube::encode_base64("bob:p@ss"));
  transport.reset();
  endpoint.login = {.username = "ann", .password = "pw"};
  EXPECT_EQ(whoami(), "Basic YW5uOnB3");
}

TEST_F(Logins, RereadATokenFileAfterFiftySeconds) {
  endpoint.login.token_file = folder.write("token",
                                           "\xEF\xBB\xBF"
                                           "first\r\n");
  EXPECT_EQ(whoami(), "Bearer first");
  folder.write("token", "second");
  advance(49s);
  EXPECT_EQ(whoami(), "Bearer first");
  advance(1s);
  EXPECT_EQ(whoami(), "Bearer second");
}

TEST_F(Logins, RereadATokenFileAtOnceAfterA401) {
  endpoint.login.token_file = folder.write("token", "first");
  EXPECT_EQ(get("/unauthorized").status, 401);
  folder.write("token", "second");
  EXPECT_EQ(whoami(), "Bearer second");
}

TEST_F(Logins, KeepTheOldTokenWhileItsFileIsEmptyOrGone) {
  endpoint.login.token_file = folder.write("token", "first");
  EXPECT_EQ(whoami(), "Bearer first");
  folder.write("token", "\n");
  advance(1min);
  EXPECT_EQ(whoami(), "Bearer first");
  std::filesystem::remove(folder.path("token"));
  advance(1min);
  EXPECT_EQ(whoami(), "Bearer first");
}

TEST_F(Logins, PreferTheTokenFileOnceItIsReadable) {
  endpoint.login = {.token = "inline", .token_file = folder.path("token")};
  EXPECT_EQ(whoami(), "Bearer inline");
  folder.write("token", "filed");
  advance(1min);
  EXPECT_EQ(whoami(), "Bearer filed");
}

/// Its plugin prints the token `run-N` on its Nth run, and waits while the file `hold` exists.
class ExecPlugins : public TransportFixture {
 protected:
  ExecPlugins() {
    expire_in(15min);
    endpoint.login.exec = {.command = folder.write_script("plugin", R"sh(
      echo >> runs
      printf '%s|' "$@" "$GREETING" > seen
      printf '%s' "$KUBERNETES_EXEC_INFO" > info
      while [ -e hold ]; do sleep 0.01; done
      [ -e broken ] && exit 3
      printf '{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1",
               "status":{"token":"run-%s","expirationTimestamp":%s}}' $(wc -l < runs) $(cat expiry)
    )sh")};
  }

  void expire_in(Duration life) {
    folder.write("expiry", '"' + kube::format_time(clock.now() + life) + '"');
  }
  std::string content_of(const std::string& name) const {
    return kube::read_file(folder.path(name)).value_or("");
  }
  std::size_t runs() const { return content_of("runs").size(); }
};

TEST_F(ExecPlugins, RunOnceForManyRequests) {
  std::vector<std::future<kube::Response>> answers(10);
  for (auto& answer : answers) answer = send({.path = "/whoami"});
  for (auto& answer : answers) EXPECT_EQ(answer.get().body, "Bearer run-1");
  advance(13min);
  EXPECT_EQ(whoami(), "Bearer run-1");
  EXPECT_EQ(runs(), 1);
}

TEST_F(ExecPlugins, GetTheirArgumentsUnexpandedAndLearnOfTheCluster) {
  auto& plugin = *endpoint.login.exec;
  plugin.arguments = {"a b", "$HOME;*", ""};
  plugin.environment = {{"GREETING", "hello"}, {"KUBERNETES_EXEC_INFO", "overridden"}};
  plugin.provide_cluster_info = true;
  plugin.cluster_config = R"({"audience":"x"})";
  ASSERT_TRUE(get().ok());
  EXPECT_EQ(content_of("seen"), "a b|$HOME;*||hello|");
  const nlohmann::json cluster{
      {"server", endpoint.server},
      {"certificate-authority-data", kube::encode_base64(pki.authority.certificate)},
      {"config", {{"audience", "x"}}}};
  EXPECT_EQ(nlohmann::json::parse(content_of("info")),
            (nlohmann::json{{"kind", "ExecCredential"},
                            {"apiVersion", "client.authentication.k8s.io/v1"},
                            {"spec", {{"interactive", false}, {"cluster", cluster}}}}));
}

TEST_F(ExecPlugins, RenewAheadOfExpiryWithoutHoldingRequestsUp) {
  ASSERT_EQ(whoami(), "Bearer run-1");
  advance(14min);
  expire_in(15min);
  folder.write("hold", "");
  EXPECT_EQ(whoami(), "Bearer run-1");
  wait_until([&] { return runs() == 2; });
  EXPECT_EQ(whoami(), "Bearer run-1");

  advance(55s);
  auto waiting = send({.path = "/whoami"});
  std::filesystem::remove(folder.path("hold"));
  EXPECT_EQ(waiting.get().body, "Bearer run-2");
  EXPECT_EQ(runs(), 2);
}

TEST_F(ExecPlugins, WithoutAnExpiryRunAgainOnlyAfterA401) {
  folder.write("expiry", "null");
  ASSERT_EQ(whoami(), "Bearer run-1");
  advance(1000h);
  EXPECT_EQ(whoami(), "Bearer run-1");
  EXPECT_EQ(get("/unauthorized").status, 401);
  EXPECT_EQ(whoami(), "Bearer run-2");
}

TEST_F(ExecPlugins, WhoseClockIsBehindDoNotRunInALoop) {
  expire_in(-1h);
  EXPECT_EQ(whoami(), "Bearer run-1");
  EXPECT_EQ(whoami(), "Bearer run-1");
}

TEST_F(ExecPlugins, ThatFailAreTriedAgainAfterAPause) {
  folder.write("broken", "");
  EXPECT_THAT(whoami(), HasSubstr("plugin exited with status 3"));
  std::filesystem::remove(folder.path("broken"));
  EXPECT_EQ(get().failure, Failure::unsent);
  advance(2s);
  EXPECT_EQ(whoami(), "Bearer run-2");
}

TEST_F(ExecPlugins, ThatHangOutliveNeitherADeadlineNorTheTransport) {
  folder.write("hold", "");
  auto brief = send({.path = "/", .timeout = 1s});
  auto patient = send({.path = "/"});
  wait_until([&] { return runs() == 1; });
  advance(1s);
  EXPECT_EQ(brief.get().body, "no credential within 1s");
  transport.reset();
  EXPECT_EQ(patient.get().failure, Failure::unsent);
}

TEST_F(ExecPlugins, AreNotRunBesideAToken) {
  endpoint.login.token = "fixed";
  EXPECT_EQ(whoami(), "Bearer fixed");
  EXPECT_EQ(runs(), 0);
}

TEST_F(ExecPlugins, ThatMisbehaveAreNamedWithoutQuotingTheirOutput) {
  const auto printing = [](std::string_view version, std::string_view status) {
    return kube::ExecPlugin{
        .command = "echo",
        .arguments = {fmt::format(
            R"({{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/{}","status":{}}})",
            version, status)}};
  };
  const std::vector<std::pair<kube::ExecPlugin, std::string>> cases{
      {{.command = folder.path("absent"), .install_hint = "Get it\nhere.\n"},
       "is not installed. Get it here."},
      {{.command = "sleep", .arguments = {"600"}, .timeout = 50ms}, "did not finish within 50ms"},
      {{.command = "yes"}, "printed over 1024 KiB"},
      {{.command = "echo", .arguments = {"s3cret"}}, "expected an object"},
      {printing("v1beta1", R"({"token":"s3cret"})"), "apiVersion is not"},
      {printing("v1", "{}"), "neither a token nor a certificate"},
      {printing("v1", R"({"token":"s3cret\nX: y"})"), "control character"},
      {printing("v1", R"({"clientCertificateData":"s3cret"})"), "has no key"}};
  for (const auto& [plugin, expected] : cases) {
    endpoint.login.exec = plugin;
    transport.reset();
    EXPECT_THAT(get().body, AllOf(HasSubstr("credential plugin " + plugin.command),
                                  HasSubstr(expected), Not(HasSubstr("s3cret"))));
  }
  EXPECT_EQ(received, 0);
}

}  // namespace
}  // namespace plumb::loopback
