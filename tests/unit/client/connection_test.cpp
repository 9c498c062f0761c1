#include <nlohmann/json.hpp>
#include <openssl/ssl.h>

#include "kube/client/proxy_rules.hpp"
#include "kube/client/route.hpp"
#include "tests/unit/client/transport_fixture.hpp"

namespace plumb::loopback {
namespace {

using kube::Failure;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Connections : public TransportFixture {
 protected:
  void require_client_certificates() {
    const auto context = identity->context();
    SSL_CTX_load_verify_file(context.get(),
                             folder.write("clients.crt", pki.authority.certificate).c_str());
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    SSL_CTX_set_num_tickets(context.get(), 0);
  }

  /// A CONNECT proxy whose every tunnel leads to the fixture's server.
  void tunnel(Wire& client) {
    proxied.set_value(client.read_head());
    Wire upstream{Wire::dial(server->port())};
    client.send("HTTP/1.1 200 OK\r\n\r\n");
    const auto copy = [](Wire& from, Wire& to) {
      for (auto bytes = from.read_some(); !bytes.empty(); bytes = from.read_some()) to.send(bytes);
      to.hang_up();
    };
    const std::jthread back{[&] { copy(upstream, client); }};
    copy(client, upstream);
  }

  std::promise<std::string> proxied;
};

/// Sets an environment variable for one test, before that starts a transport.
class Variable {
 public:
  // NOLINTBEGIN(concurrency-mt-unsafe)
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* const before = getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  ~Variable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }
  // NOLINTEND(concurrency-mt-unsafe)

 private:
  const char* name_;
  std::optional<std::string> before_;
};

TEST_F(Connections, RefuseAServerOfAnotherAuthority) {
  endpoint.tls.authority.text = Pki{}.authority.certificate;
  const auto response = get();
  EXPECT_EQ(response.failure, Failure::unsent);
  EXPECT_THAT(response.body, HasSubstr("certificate"));
}

TEST_F(Connections, RefuseAnUnknownServerUnlessToldNotToVerify) {
  endpoint.tls = {};
  EXPECT_EQ(get().failure, Failure::unsent);
  transport.reset();
  endpoint.tls.skip_verification = true;
  EXPECT_TRUE(get().ok());
}

TEST_F(Connections, RefuseAnExpiredCertificate) {
  serve(pki.serving_for({"127.0.0.1"}, {around_now().from - 1h, around_now().from}));
  EXPECT_THAT(get().body, HasSubstr("expired"));
}

TEST_F(Connections, VerifyTheServerNameInPlaceOfTheAddress) {
  serve(pki.serving_for({"other.localhost"}));
  EXPECT_EQ(get().failure, Failure::unsent);
  transport.reset();
  endpoint.tls.server_name = "other.localhost";
  EXPECT_TRUE(get().ok());

  const auto route = must(kube::plan_route(endpoint));
  EXPECT_EQ(route.connect_to, "::127.0.0.1:");
  EXPECT_THAT(route.headers, ElementsAre(fmt::format("Host: 127.0.0.1:{}", server->port())));
}

TEST_F(Connections, ReachAnIpv6Server) {
  serve(pki.serving, "::1");
  endpoint.server = fmt::format("https://[::1]:{}", server->port());
  EXPECT_TRUE(get().ok());
  transport.reset();
  endpoint.tls.server_name = "api.localhost";
  EXPECT_TRUE(get().ok());
}

TEST_F(Connections, FollowARotatedAuthorityFileAndIgnoreABrokenOne) {
  endpoint.tls.authority = {.file = folder.write("ca.crt", Pki{}.authority.certificate)};
  EXPECT_EQ(get().failure, Failure::unsent);
  folder.write("ca.crt", pki.authority.certificate);
  advance(50s);
  EXPECT_TRUE(get().ok());
  folder.write("ca.crt", "half a file");
  advance(50s);
  EXPECT_TRUE(send({.path = "/", .lane = kube::Lane::lease}).get().ok());
}

TEST_F(Connections, ShowTheClientCertificateThatIsNowInTheFile) {
  require_client_certificates();
  endpoint.tls.client_certificate.file = folder.write("me.crt", pki.client.certificate);
  endpoint.tls.client_key.file = folder.write("me.key", pki.client.key);
  EXPECT_TRUE(get().ok());

  const auto stranger = Pki{}.client;
  folder.write("me.crt", stranger.certificate);
  advance(50s);
  EXPECT_TRUE(get().ok()) << "half a rotation must change nothing";
  folder.write("me.key", stranger.key);
  advance(50s);
  EXPECT_NE(get().failure, Failure::none);
}

TEST_F(Connections, ShowTheCertificateOfAnExecPlugin) {
  require_client_certificates();
  const nlohmann::json printed{
      {"kind", "ExecCredential"},
      {"apiVersion", "client.authentication.k8s.io/v1"},
      {"status",
       {{"clientCertificateData", pki.client.certificate}, {"clientKeyData", pki.client.key}}}};
  endpoint.login.exec = {.command = "cat", .arguments = {folder.write("out", printed.dump())}};
  EXPECT_TRUE(get().ok());
}

TEST_F(Connections, TunnelThroughTheConfiguredProxyWhateverTheEnvironmentSays) {
  const ScriptedServer proxy{[this](Wire& client) { tunnel(client); }};
  const Variable exempt{"no_proxy", "*"};
  endpoint.proxy = proxy.url().insert(7, "ann:pw@");
  endpoint.login.token = "t0ken";
  EXPECT_EQ(whoami(), "Bearer t0ken");
  ASSERT_EQ(proxy.connections(), 1);
  EXPECT_THAT(proxied.get_future().get(),
              AllOf(StartsWith(fmt::format("CONNECT 127.0.0.1:{} ", server->port())),
                    HasSubstr("Proxy-Authorization: Basic YW5uOnB3"), Not(HasSubstr("t0ken"))));
}

TEST_F(Connections, UseTheEnvironmentsProxyExceptForLoopbackAndExemptHosts) {
  const ScriptedServer proxy{[this](Wire& client) { tunnel(client); }};
  const Variable use{"HTTPS_PROXY", proxy.url()};
  const auto proxied_after_request = [&](const std::string& host, const std::string& exempt) {
    const Variable exemption{"NO_PROXY", exempt};
    endpoint.server = fmt::format("https://{}:{}", host, server->port());
    EXPECT_TRUE(get().ok());
    transport.reset();
    return proxy.connections();
  };
  EXPECT_EQ(proxied_after_request("127.0.0.1", "other.localhost"), 0);
  EXPECT_EQ(proxied_after_request("api.localhost", "api.localhost"), 0);
  EXPECT_EQ(proxied_after_request("api.localhost", "*.localhost"), 0);
  EXPECT_EQ(proxied_after_request("api.localhost", fmt::format("api.localhost:{}", server->port())),
            0);
  EXPECT_EQ(proxied_after_request("api.localhost", "other.localhost"), 1);
}

TEST(Routes, TakeTheProxyOfTheirOwnSchemeFromTheEnvironment) {
  const auto proxy_for = [](const std::string& url) {
    return must(kube::plan_route({.server = url})).proxy;
  };
  const std::array<Variable, 7> environment{{{"NO_PROXY", "other.localhost"},
                                             {"no_proxy", "*"},
                                             {"ALL_PROXY", "http://localhost:1"},
                                             {"HTTP_PROXY", "localhost:2"},
                                             {"http_proxy", "localhost:3"},
                                             {"HTTPS_PROXY", ""},
                                             {"https_proxy", ""}}};
  EXPECT_EQ(proxy_for("http://api.localhost"), "http://localhost:2/");
  EXPECT_EQ(proxy_for("https://api.localhost"), "");
  const Variable bad{"https_proxy", "ftp://ann:s3cret@localhost"};
  EXPECT_EQ(error_of(kube::plan_route({.server = "https://api.localhost"})),
            "HTTPS_PROXY: the proxy's URL is not http, https or socks5");
}

TEST(NoProxy, IsReadAsGoReadsIt) {
  const std::vector<std::tuple<std::string, std::string, bool>> cases{
      {"", "LocalHost", true},
      {"", "127.8.9.1", true},
      {"", "[::1]", true},
      {"", "[::ffff:127.0.0.1]", true},
      {" , :443,.", "a.test", false},
      {"b.test, *", "a.test", true},
      {"A.Test", "a.test", true},
      {"a.test", "b.a.test", true},
      {"a.test", "ba.test", false},
      {".a.test", "a.test", false},
      {"*.a.test", "a.test", false},
      {"*.a.test", "c.b.a.test", true},
      {"*a.test", "ba.test", false},
      {"a.test:443", "a.test", true},
      {"*.a.test:80", "b.a.test", false},
      {"192.0.2.1:443", "192.0.2.1", true},
      {"192.0.2.1:80", "192.0.2.1", false},
      {"2.1", "192.0.2.1", false},
      {"192.0.2.0/25", "192.0.2.127", true},
      {"192.0.2.0/25", "192.0.2.128", false},
      {"192.0.2.0/33", "192.0.2.0", false},
      {"0.0.0.0/0", "[2001:db8::1]", false},
      {"2001:db8::/32", "[2001:db8::1]", true},
      {"2001:DB8:0::1", "[2001:db8::1]", true},
      {"[2001:db8::1]:443", "[2001:db8::1]", true},
      {"[2001:db8::1]:80", "[2001:db8::1]", false}};
  for (const auto& [no_proxy, host, is_direct] : cases)
    EXPECT_EQ(kube::bypasses_proxy({true, host, "443"}, no_proxy), is_direct)
        << no_proxy << " " << host;
}

TEST_F(Connections, TrustTheAuthoritiesThatTheEnvironmentNamesUnlessOneIsConfigured) {
  const auto answer_with = [this](const std::string& file, const std::string& folders) {
    const Variable bundle{"SSL_CERT_FILE", folder.path(file)};
    const Variable search{"SSL_CERT_DIR", folder.path("absent") + ":" + folder.path(folders)};
    auto response = get();
    transport.reset();
    return response;
  };
  folder.write("good/any name",
               "-----BEGIN CERTIFICATE-----\ndamaged\n-----END CERTIFICATE-----\n" +
                   pki.authority.certificate);
  endpoint.tls.authority = {.file = folder.write("other/ca", Pki{}.authority.certificate)};
  EXPECT_EQ(answer_with("good/any name", "good").failure, Failure::unsent);
  endpoint.tls = {};
  EXPECT_TRUE(answer_with("good/any name", "other").ok());
  EXPECT_TRUE(answer_with("other/ca", "good").ok());
  EXPECT_EQ(answer_with("other/ca", "other").failure, Failure::unsent);
  EXPECT_THAT(answer_with("absent", "absent").body, HasSubstr("absent (SSL_CERT_FILE)"));
}

class Redirects : public TransportFixture {
 protected:
  /// Posts to a server that redirects `/` to `location`, and gives anything else its own request.
  kube::Response post_redirected_to(const std::string& location, int status = 302) {
    const ScriptedServer first{[&](Wire& client) {
      const auto request = client.read_through("query=up");
      client.send(
          request.starts_with("POST / ")
              ? fmt::format("HTTP/1.1 {} Moved\r\nLocation: {}\r\nConnection: close\r\n\r\nmoved",
                            status, location)
              : "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + request);
    }};
    endpoint.server = first.url();
    endpoint.login.token = "t0ken";
    endpoint.follows_redirects = true;
    transport.reset();
    return send({.method = kube::Method::post, .path = "/", .body = "query=up"}).get();
  }
};

TEST_F(Redirects, KeepTheQueryAndTakeCredentialsToTheSameHostOnly) {
  for (const int status : {301, 302, 303, 307, 308}) {
    EXPECT_THAT(post_redirected_to("/prefix/a%20b?c=d%26e", status).body,
                AllOf(StartsWith("POST /prefix/a%20b?c=d%26e "), HasSubstr("Bearer t0ken")));
  }
  const auto credential_at = [this](std::string_view host) {
    const auto response =
        post_redirected_to(fmt::format("https://{}:{}/whoami", host, server->port()));
    EXPECT_TRUE(response.ok()) << response.body;
    return response.body;
  };
  EXPECT_EQ(credential_at("127.0.0.1"), "Bearer t0ken");
  EXPECT_EQ(credential_at("localhost"), "");
}

TEST_F(Redirects, LoseCredentialsForGoodOnAnotherPortOrWithoutTls) {
  const auto start =
      must(kube::plan_route({.server = "https://localhost", .headers = {"Key: s3cret"}}));
  for (const auto* location :
       {"https://localhost:444/", "http://localhost:443/", "https://a.localhost/"}) {
    const auto away = must(kube::plan_redirection(start, location)).route;
    EXPECT_FALSE(away.carries_credentials) << location;
    EXPECT_THAT(away.headers, ElementsAre());
    EXPECT_FALSE(must(kube::plan_redirection(away, location)).route.carries_credentials);
  }
}

TEST_F(Redirects, EndIfTheyLoopOrLeaveHttp) {
  EXPECT_EQ(post_redirected_to("/").body,
            "the redirect was not followed: 10 redirects came before it");
  EXPECT_THAT(post_redirected_to("ftp://localhost/").body, HasSubstr("not https or http"));
}

TEST(Routes, GiveAProxyItsUsualPortAndLetSocksResolveNames) {
  const auto proxy_for = [](const std::string& url) {
    return must(kube::plan_route({.server = "https://localhost", .proxy = url})).proxy;
  };
  EXPECT_EQ(proxy_for("http://localhost"), "http://localhost:80/");
  EXPECT_THAT(proxy_for("socks5://localhost:1080"), StartsWith("socks5h://localhost:1080"));
}

TEST(Endpoints, ThatCannotWorkAreRefusedWithoutQuotingASecret) {
  const std::string server = "https://localhost";
  const std::vector<std::pair<kube::Endpoint, std::string>> cases{
      {{.server = "https://ann:s3cret@"}, "the server is not a URL"},
      {{.server = "ftp://localhost"}, "not https or http"},
      {{.server = "https://localhost/?key=s3cret"}, "cannot have a query"},
      {{.server = server, .tls = {.authority = {.text = "s3cret"}}}, "not a PEM certificate"},
      {{.server = server, .tls = {.server_name = "a/b"}}, "not a host name"},
      {{.server = server, .proxy = "ftp://ann:s3cret@localhost"}, "not http, https or socks5"},
      {{.server = server, .login = {.token = "s3cret\r\nX: y"}}, "control character"},
      {{.server = server, .login = {.token_file = "/no/such/token"}}, "/no/such/token"},
      {{.server = server, .impersonation = {.user = "a\nb"}}, "control character"}};
  for (const auto& [endpoint, expected] : cases) {
    EXPECT_THAT(error_of(kube::connect(endpoint, kube::system_clock())),
                AllOf(HasSubstr(expected), Not(HasSubstr("s3cret"))));
  }
}

}  // namespace
}  // namespace plumb::loopback
