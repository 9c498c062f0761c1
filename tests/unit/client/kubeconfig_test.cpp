#include "kube/client/kubeconfig.hpp"

#include <gmock/gmock.h>

#include "kube/base/base64.hpp"
#include "tests/unit/client/files.hpp"

namespace plumb::loopback {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

/// A file whose only context joins the cluster `c` and the user `u`.
std::string config_with(std::string_view cluster, std::string_view user) {
  return fmt::format(
      "current-context: x\n"
      "contexts: [{{name: x, context: {{cluster: c, user: u}}}}]\n"
      "clusters: [{{name: c, cluster: {{{}}}}}]\n"
      "users: [{{name: u, user: {{{}}}}}]\n",
      cluster, user);
}

class Kubeconfigs : public ::testing::Test {
 protected:
  Result<kube::Endpoint> load(const std::string& text, const std::string& context = "") {
    return kube::find_cluster({folder.write("config", text), context}, process);
  }
  Result<kube::Endpoint> search() { return kube::find_cluster({.search = true}, process); }

  void move_into_a_pod() {
    process.environment["KUBERNETES_SERVICE_HOST"] = "::1";
    process.environment["KUBERNETES_SERVICE_PORT"] = "443";
    folder.write("account/token", "t0ken");
    folder.write("account/ca.crt", pki.authority.certificate);
  }

  const std::string tls_server = "server: 'https://localhost'";
  Folder folder;
  Pki pki;
  kube::ProcessInfo process{{{"HOME", folder.path()}}, folder.path("account")};
};

TEST_F(Kubeconfigs, GiveEverySettingOfTheChosenContext) {
  folder.write("pki/me.key", pki.client.key);
  const auto text = fmt::format(R"(
current-context: other
contexts:
- name: work
  context: {{cluster: c, user: u, namespace: shop}}
clusters:
- name: c
  cluster:
    server: https://localhost:6443/prefix
    certificate-authority-data: {}
    tls-server-name: api.localhost
    proxy-url: socks5://localhost:1080
    disable-compression: true
users:
- name: unused
  user: {{auth-provider: {{name: gcp}}}}
- name: u
  user:
    client-certificate-data: {}
    client-key: pki/me.key
    token: "12345"
    as: ann
    as-uid: u-7
    as-groups: [dev, ops]
    as-user-extra: {{scopes: [view]}}
)",
                                kube::encode_base64(pki.authority.certificate),
                                kube::encode_base64(pki.client.certificate));
  const auto endpoint = must(load(text, "work"));
  EXPECT_EQ(endpoint.server, "https://localhost:6443/prefix");
  EXPECT_EQ(endpoint.tls.authority.text, pki.authority.certificate);
  EXPECT_EQ(endpoint.tls.client_certificate.text, pki.client.certificate);
  EXPECT_EQ(endpoint.tls.client_key.file, folder.path("pki/me.key"));
  EXPECT_EQ(endpoint.tls.server_name, "api.localhost");
  EXPECT_EQ(endpoint.proxy, "socks5://localhost:1080");
  EXPECT_FALSE(endpoint.compression);
  EXPECT_EQ(endpoint.login.token, "12345");
  EXPECT_EQ(endpoint.impersonation.user, "ann");
  EXPECT_EQ(endpoint.impersonation.uid, "u-7");
  EXPECT_THAT(endpoint.impersonation.groups, ElementsAre("dev", "ops"));
  EXPECT_THAT(endpoint.impersonation.extra, ElementsAre(Pair("scopes", ElementsAre("view"))));
  EXPECT_EQ(endpoint.default_namespace, "shop");
}

TEST_F(Kubeconfigs, DescribeAnExecPlugin) {
  const auto endpoint = must(load(config_with(
      tls_server + ", extensions: [{name: client.authentication.k8s.io/exec, "
                   "extension: {port: 8, zone: '8', fast: true}}]",
      "exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: bin/login, args: [get], "
      "env: [{name: A, value: b}], installHint: hint, provideClusterInfo: true}")));
  const auto& plugin = endpoint.login.exec.value();
  EXPECT_EQ(plugin.command, folder.path("bin/login"));
  EXPECT_THAT(plugin.arguments, ElementsAre("get"));
  EXPECT_THAT(plugin.environment, ElementsAre(Pair("A", "b")));
  EXPECT_EQ(plugin.install_hint, "hint");
  EXPECT_EQ(plugin.interactive, kube::ExecPlugin::Interactive::if_available);
  EXPECT_TRUE(plugin.provide_cluster_info);
  EXPECT_EQ(plugin.cluster_config, R"({"fast":true,"port":8,"zone":"8"})");

  const auto on_path = must(load(
      config_with(tls_server,
                  "exec: {apiVersion: client.authentication.k8s.io/v1, command: aws, args: null, "
                  "env: null, interactiveMode: Never}")));
  EXPECT_EQ(on_path.login.exec.value().command, "aws");
}

TEST_F(Kubeconfigs, MayBeJsonComeFromWindowsOrUseAnchors) {
  for (const auto* text :
       {"{\n\t\"current-context\": \"x\", \"users\": null,\n"
        "\t\"contexts\": [{\"name\": \"x\", \"context\": {\"cluster\": \"c\"}}],\n"
        "\t\"clusters\": [{\"name\": \"c\", \"cluster\": {\"server\": \"https://localhost\"}}]}",
        "\xEF\xBB\xBF"
        "current-context: x\r\ncontexts:\r\n- name: x\r\n  context:\r\n    cluster: c\r\n"
        "clusters:\r\n- name: c\r\n  cluster:\r\n    server: https://localhost\r\n",
        "base: &base {cluster: wrong}\nhere: &here {server: https://localhost}\ncurrent-context: "
        "x\n"
        "contexts: [{name: x, context: {<<: *base, cluster: c}}]\n"
        "clusters: [{name: c, cluster: {<<: [*here]}}]"}) {
    const auto endpoint = must(load(text));
    EXPECT_EQ(endpoint.server, "https://localhost") << text;
    EXPECT_EQ(endpoint.default_namespace, "default");
  }
}

TEST_F(Kubeconfigs, GiveTheIdTokenOfTheOidcProviderUnlessThereIsAToken) {
  // It expires in 2100, and its claims need both of base64url's own characters.
  const std::string token = "e30.eyJleHAiOjQxMDI0NDQ4MDAsInMiOiI_Pz8-Pj4ifQ.c2ln";
  const auto provider = "auth-provider: {name: oidc, config: {id-token: " + token + "}}";
  EXPECT_EQ(must(load(config_with(tls_server, provider))).login.token, token);
  EXPECT_EQ(must(load(config_with(tls_server, provider + ", token: own"))).login.token, "own");
}

TEST_F(Kubeconfigs, AreReadAsKubectlReadsThem) {
  const auto plain = config_with(tls_server, "token: t");
  std::string utf16 = "\xff\xfe";
  for (const char c : plain) utf16 += {c, '\0'};
  const std::string json =
      R"({"current-context": "y", "current-context": "x", "note": "\ud83d\ude00",
      "contexts": [{"name": "x", "context": {"cluster": "c"}}],
      "clusters": [{"name": "c", "cluster": {"server": "https:\/\/localhost"}}]})";
  for (const auto& [text, server] : std::vector<std::pair<std::string, std::string>>{
           {utf16, "https://localhost"},
           {json, "https://localhost"},
           {"current-context: old\n" + plain, "https://localhost"},
           {"# " + std::string(100, '[') + "\n" + plain, "https://localhost"},
           {config_with(tls_server, "token: t, client-key: absent"), "https://localhost"},
           {config_with("server: 'https://localhost/k8s?a=b'", ""), "https://localhost/k8s"},
           {config_with("server: 'localhost:8001'", ""), "http://localhost:8001"},
           {config_with("server: 'localhost:6443'", ""), "https://localhost:6443"},
           {config_with("server: localhost, insecure-skip-tls-verify: true", ""),
            "https://localhost"},
           {config_with("server: 'http://localhost'", "") + "users: []", "http://localhost"}}) {
    EXPECT_EQ(must(load(text)).server, server) << text;
  }
}

TEST_F(Kubeconfigs, KeepCredentialsFromAPlainHttpServer) {
  const auto endpoint = must(load(config_with("server: 'http://localhost'", "token: s3cret")));
  EXPECT_EQ(endpoint.login.token, "");
}

TEST_F(Kubeconfigs, AreMergedEntryByEntryWithTheFirstWinning) {
  const auto first = folder.write("a/config", "users: [{name: u, user: {tokenFile: token}}]");
  folder.write("a/token", "t0ken");
  const auto second = folder.write("b/config", config_with(tls_server, "as: ann"));
  const auto third = folder.write("c/config", "current-context: other");
  process.environment["KUBECONFIG"] =
      fmt::format(":{0}:{1}:{0}:{2}:{3}", first, folder.path("absent"), second, third);
  const auto endpoint = must(search());
  EXPECT_EQ(endpoint.server, "https://localhost");
  EXPECT_EQ(endpoint.login.token_file, folder.path("a/token"));
  EXPECT_EQ(endpoint.impersonation.user, "");

  folder.write("c/config", "a: [");
  EXPECT_THAT(error_of(search()), HasSubstr(third + ": not valid YAML"));
}

TEST_F(Kubeconfigs, AreSoughtWhereKubectlLooksAndOnlyIfAsked) {
  EXPECT_THAT(error_of(search()), HasSubstr("pass --kubeconfig"));
  move_into_a_pod();
  EXPECT_EQ(must(search()).server, "https://[::1]:443");
  folder.write(".kube/config", config_with("server: 'https://localhost:1'", ""));
  EXPECT_EQ(must(search()).server, "https://localhost:1");
  process.environment["KUBECONFIG"] =
      folder.write("listed", config_with("server: 'https://localhost:2'", ""));
  EXPECT_EQ(must(search()).server, "https://localhost:2");
  EXPECT_EQ(must(load(config_with(tls_server, ""))).server, "https://localhost");
  EXPECT_EQ(must(kube::find_cluster({}, process)).server, "https://[::1]:443");
  EXPECT_THAT(error_of(kube::find_cluster({.context = "x"}, process)),
              HasSubstr("no kubeconfig in which to find context 'x'"));
  EXPECT_THAT(error_of(kube::find_cluster({folder.path("absent")}, process)),
              HasSubstr("absent: No such file"));
}

TEST_F(Kubeconfigs, ThatTheEnvironmentNamesInVainAreNamedInTheError) {
  process.environment["KUBECONFIG"] = folder.path("absent");
  EXPECT_THAT(error_of(search()), HasSubstr("KUBECONFIG is " + folder.path("absent")));
}

TEST_F(Kubeconfigs, AreNotNeededInAPod) {
  move_into_a_pod();
  const auto endpoint = must(search());
  EXPECT_EQ(endpoint.login.token_file, folder.path("account/token"));
  EXPECT_EQ(endpoint.tls.authority.file, folder.path("account/ca.crt"));
  EXPECT_EQ(endpoint.default_namespace, "default");
  folder.write("account/namespace", "shop\n");
  EXPECT_EQ(must(search()).default_namespace, "shop");
  process.environment["POD_NAMESPACE"] = "bank";
  EXPECT_EQ(must(search()).default_namespace, "bank");

  folder.write("account/ca.crt", "rubbish");
  EXPECT_THAT(error_of(search()), HasSubstr("authority is not a PEM certificate"));
  std::filesystem::remove(folder.path("account/token"));
  EXPECT_THAT(error_of(search()), HasSubstr("account/token: No such file"));
}

TEST_F(Kubeconfigs, ThatAreWrongGetOneLineThatNamesTheEntryAndNoSecret) {
  folder.write("ca.crt", pki.authority.certificate);
  folder.write("cut.crt", pki.authority.certificate + pki.client.certificate.substr(0, 200));
  folder.write("me.crt", pki.client.certificate);
  folder.write("other.key", pki.serving.key);
  const auto cluster = [&](const std::string& more) {
    return config_with(tls_server + ", " + more, "");
  };
  const auto user = [&](const std::string& fields) { return config_with(tls_server, fields); };
  const std::string v1 = "apiVersion: client.authentication.k8s.io/v1";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "current-context is not set"},
      {"s3cret", "expected an object"},
      {"a: b\ntoken: \"\\s3cret", "not valid YAML at line 2"},
      {"current-context: x", "there is no context 'x'"},
      {"{current-context: x, contexts: [{name: x}]}", "context 'x': names no cluster"},
      {"{current-context: x, contexts: [&x {name: x, context: {cluster: c}}, *x]}", "twice"},
      {config_with("", ""), "cluster 'c': has no server"},
      {config_with("server: 'https://a:s3cret@'", ""), "cluster 'c': the server is not a URL"},
      {cluster("certificate-authority: absent"), "cluster 'c': certificate authority: cannot read"},
      {cluster("certificate-authority: cut.crt"), "authority is not a PEM certificate"},
      {cluster("certificate-authority-data: s3cret!!"), "certificate-authority-data: not base64"},
      {cluster("certificate-authority: ca.crt, certificate-authority-data: YQ=="), "combined"},
      {cluster("certificate-authority: ca.crt, insecure-skip-tls-verify: true"), "skipping"},
      {cluster("proxy-url: 'ftp://a:s3cret@localhost'"), "cluster 'c': the proxy's URL"},
      {user("client-certificate: me.crt"), "user 'u': the client certificate has no key"},
      {user("client-certificate: me.crt, client-key: other.key"), "does not belong"},
      {user("client-certificate: me.crt, client-key: me.crt"), "not an unencrypted PEM key"},
      {user("token: s3cret, username: ann"), "user 'u': a token cannot be combined"},
      {user("token: [s3cret]"), "user 'u': token: expected a string"},
      {user("as-groups: [dev]"), "needs a user to impersonate"},
      {user("auth-provider: {name: gcp, config: {access-token: s3cret}}"), "use an exec plugin"},
      {user("auth-provider: {name: oidc, config: {id-token: s3cret}}"), "is not a JWT"},
      {user("auth-provider: {name: oidc, config: {refresh-token: s3cret}}"), "no id-token; run"},
      {user("auth-provider: {name: oidc, config: {id-token: a.eyJleHAiOjYwfQ.s3cret}}"),
       "expired at 1970-01-01T00:01:00Z; run `kubectl version`"},
      {user("exec: {command: a, " + v1 + "alpha1}"), "exec: apiVersion must be"},
      {user("exec: {command: a, " + v1 + "}"), "interactiveMode must be"},
      {user("exec: {" + v1 + "}"), "exec: has no command"}};
  for (const auto& [text, expected] : cases) {
    EXPECT_THAT(error_of(load(text)), AllOf(HasSubstr(folder.path("config")), HasSubstr(expected),
                                            Not(HasSubstr("s3cret")), Not(HasSubstr("\n"))));
  }
}

TEST_F(Kubeconfigs, PastTheLimitsOfSizeAndNestingAreRefused) {
  std::string blocks;
  for (int i = 0; i < 50'000; ++i) blocks += "- ";
  std::string doubling = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 50; ++i) doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);

  EXPECT_THAT(error_of(load(std::string(kube::largest_kubeconfig + 1, '#'))),
              HasSubstr("larger than 16384 KiB"));
  EXPECT_THAT(error_of(load(std::string(1'000'000, '['))), HasSubstr("nested over 64 deep"));
  EXPECT_THAT(error_of(load(blocks + "x")), HasSubstr("nested over 64 deep"));
  EXPECT_THAT(error_of(load("&loop [*loop]")), HasSubstr("an alias has no anchor"));
  EXPECT_THAT(error_of(load(doubling)), HasSubstr("aliases expand too far"));
}

}  // namespace
}  // namespace plumb::loopback
