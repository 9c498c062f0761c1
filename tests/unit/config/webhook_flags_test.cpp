#include <gmock/gmock.h>

#include "config/options.hpp"

namespace plumb {
namespace {

Result<std::optional<Options>> parse_in_vpa_namespace(const std::vector<std::string>& words,
                                                      const Command& command = commands.front()) {
  return parse_options(command, words, {{{{"NAMESPACE", "vpa"}}, "/nonexistent"}, "host", "uuid"});
}

WebhookSettings webhook_of(const std::vector<std::string>& words,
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

TEST(WebhookFlags, AnAddressMayHoldAVariableThatDoctorCannotExpand) {
  EXPECT_TRUE(
      webhook_of({"--register-by-url", "--webhook-address=https://$(POD_IP)"}).own_certificates);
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
  EXPECT_EQ(single.configuration->timeout, 30s);
  EXPECT_FALSE(single.configuration->honours_skip_label);
  EXPECT_EQ(webhook_of({}).configuration->timeout, 5s);
}

TEST(WebhookFlags, CertificateFilesAreReloadedUnlessThatIsTurnedOff) {
  for (const auto& command : {commands.front(), commands.back()}) {
    EXPECT_TRUE(webhook_of({"--tls-cert-file=a"}, command).reloads_certificate);
    EXPECT_TRUE(webhook_of({"--tls-cert-file=a", "--reload-cert"}, command).reloads_certificate);
    EXPECT_FALSE(webhook_of({"--reload-cert=false"}, command).reloads_certificate);
    EXPECT_THAT(parse_in_vpa_namespace({}, command).value()->notices, testing::IsEmpty());
  }
}

TEST(WebhookFlags, EveryRegistrationAsksToBeCalledAgain) {
  for (const auto& command : {commands.front(), commands.back()}) {
    EXPECT_THAT(encode_webhook_configuration(*webhook_of({}, command).configuration, ""),
                testing::HasSubstr(R"("reinvocationPolicy":"IfNeeded")"));
  }
}

TEST(StatusLeaseFlags, MoveTheLeaseAndNothingElse) {
  for (const std::string prefix : {"--status-lease", "--admission-controller-status-lease"}) {
    const std::vector words{prefix + "-name=beat", prefix + "-namespace=other"};
    const auto& single = commands[prefix == "--status-lease" ? 3 : 2];
    EXPECT_EQ(
        fmt::format("{}", parse_in_vpa_namespace(words, single).value()->settings.webhook_lease),
        "other/beat");
    const auto settings = parse_in_vpa_namespace(words).value()->settings;
    EXPECT_EQ(fmt::format("{}", settings.webhook_lease), "other/beat");
    EXPECT_EQ(settings.election->lease.ns, "vpa");
    EXPECT_EQ(settings.webhook->own_certificates->host, "vpa-webhook.vpa.svc");
  }
}

TEST(StatusLeaseFlags, ThatCannotWorkAreRefused) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"--status-lease-name=a", "--admission-controller-status-lease-name=b"}, "differ"},
      {{"--status-lease-name="}, "must not be empty"},
      {{"--status-lease-update-interval=0s"}, "--status-lease-update-interval"},
      {{"--admission-controller-status-lease-timeout=10s"}, "must be longer than"}};
  for (const auto& [words, why] : cases) {
    const auto parsed = parse_in_vpa_namespace(words);
    EXPECT_THAT(parsed ? "" : parsed.error().message, testing::HasSubstr(why));
  }
}

TEST(WebhookFlags, AListOfNamespacesNarrowsTheScopeAndTheRegistration) {
  const auto settings = parse_in_vpa_namespace({"--vpa-object-namespaces=a, b,"}).value()->settings;
  EXPECT_TRUE(settings.scope.covers(Name{"b"}));
  EXPECT_FALSE(settings.scope.covers(Name{"c"}));
  EXPECT_THAT(encode_webhook_configuration(*settings.webhook->configuration, ""),
              testing::HasSubstr(R"("operator":"In","values":["a","b"])"));
  // An empty variable must not hand Plumb the whole cluster.
  EXPECT_FALSE(parse_in_vpa_namespace({"--vpa-object-namespaces="}));
  EXPECT_FALSE(parse_in_vpa_namespace({"--vpa-object-namespaces=a", "--vpa-object-namespace=b"}));
}

}  // namespace
}  // namespace plumb
