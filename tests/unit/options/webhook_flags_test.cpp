#include <gmock/gmock.h>

#include "bootstrap/options/options.hpp"

namespace plumb {
namespace {

Result<std::optional<Options>> parse_in_vpa_namespace(const std::vector<std::string>& words,
                                                      const Command& command = commands.front()) {
  return parse_options(command, words, {{{{"NAMESPACE", "vpa"}}, "/nonexistent"}, "host", "uuid"});
}

actors::WebhookSettings webhook_of(const std::vector<std::string>& words,
                                   const Command& command = commands.front()) {
  return parse_in_vpa_namespace(words, command).value()->settings.webhook.value();
}

TEST(WebhookFlags, RunMakesItsOwnCertificatesForTheHostThatItRegisters) {
  const auto own = webhook_of({}).own_certificates.value();
  EXPECT_EQ(fmt::format("{}", own.secret), "vpa/plumb-certificates");
  EXPECT_EQ(own.host, "vpa-webhook.vpa.svc");
  EXPECT_EQ(webhook_of({"--recommender-name=frugal"}).own_certificates->secret.name,
            "plumb-certificates-frugal");
  for (const auto& [url, host] : {std::pair{"https://plumb.example/review", "plumb.example"},
                                  {"https://127.0.0.1:8000", "127.0.0.1"},
                                  {"https://[::1]", "::1"}}) {
    EXPECT_EQ(webhook_of({"--register-by-url", "--webhook-address", url}).own_certificates->host,
              host);
  }
}

TEST(WebhookFlags, FilesOrAnotherRegistrarTurnThatOff) {
  for (const auto* flag : {"--tls-cert-file=a", "--tls-private-key=a", "--client-ca-file=a",
                           "--register-webhook=false"}) {
    EXPECT_FALSE(webhook_of({flag}).own_certificates) << flag;
    EXPECT_THAT(parse_in_vpa_namespace({flag, "--certificate-secret=a"}).error().message,
                testing::HasSubstr("--certificate-secret"));
  }
}

TEST(WebhookFlags, TheSingleRoleRegistersAsUpstreamDoes) {
  const auto single = webhook_of({}, commands.back());
  EXPECT_FALSE(single.own_certificates);
  EXPECT_EQ(single.registration->timeout, 30s);
  EXPECT_FALSE(single.registration->honours_skip_label);
  EXPECT_EQ(webhook_of({}).registration->timeout, 5s);
}

TEST(WebhookFlags, AListOfNamespacesNarrowsTheScopeAndTheRegistration) {
  const auto settings = parse_in_vpa_namespace({"--vpa-object-namespaces=a, b,"}).value()->settings;
  EXPECT_TRUE(settings.scope.covers(Name{"b"}));
  EXPECT_FALSE(settings.scope.covers(Name{"c"}));
  EXPECT_THAT(encode_webhook_configuration(*settings.webhook->registration, ""),
              testing::HasSubstr(R"("operator":"In","values":["a","b"])"));
  // An empty variable must not hand Plumb the whole cluster.
  EXPECT_FALSE(parse_in_vpa_namespace({"--vpa-object-namespaces="}));
  EXPECT_FALSE(parse_in_vpa_namespace({"--vpa-object-namespaces=a", "--vpa-object-namespace=b"}));
}

}  // namespace
}  // namespace plumb
