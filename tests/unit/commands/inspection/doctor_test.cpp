#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "bootstrap/commands/doctor/checks.hpp"
#include "bootstrap/listeners/certificates.hpp"
#include "kube/api/json.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::cli::doctor {
namespace {

std::vector<Component> components_with(std::string_view container) {
  const auto deployment = fmt::format(
      R"({{"metadata": {{"namespace": "vpa", "name": "it"}},
           "spec": {{"template": {{"spec": {{"containers": [{{"image": "proxy"}}, {{{}}}]}}}}}}}})",
      container);
  return objects::must(kube::decode(deployment, components_in));
}

TEST(Components, AContainerIsKnownByItsImageAndItsCommandLine) {
  const std::vector<std::pair<std::string, std::string>> rows{
      {R"("image": "host:5000/team/plumb:1@sha256:0", "args": ["run"])", "plumb run"},
      {R"("image": "plumb")", "plumb run"},
      {R"("image": "plumb", "command": ["/plumb", "updater"])", "plumb updater"},
      {R"("image": "plumb", "command": ["/recommender"], "args": ["--v=4"])", "plumb recommender"},
      {R"("image": "k8s/vpa-admission-controller:1.7.1")", "upstream's admission-controller"},
      {R"("image": "plumb", "args": ["report"])", ""},
      {R"("image": "team/patched-plumb-arm64", "args": ["run"])", "plumb run"},
      {R"("image": "rstudio/plumber", "args": ["run"])", ""},
      {R"("image": "plumb/shop", "args": ["run"])", ""},
      {R"("image": "films/recommender", "command": ["/recommender"])", ""},
  };
  for (const auto& [container, expected] : rows) {
    const auto found = components_with(container);
    EXPECT_EQ(found.empty() ? "" : found.back().str(),
              expected.empty() ? "" : expected + " in the Deployment vpa/it");
    EXPECT_LE(found.size(), 1);
  }
}

TEST(Components, FlagsAreReadAsInThePod) {
  const auto found = components_with(R"json("image": "plumb", "env": [{"name": "WHO", "value": "a"},
      {"name": "NS", "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}}],
      "args": ["run", "--vpa-object-namespace", "$(NS)", "--recommender-name=$(WHO)-$(NONE)$(",
               "--storage=prometheus", "--prometheus-bearer-token-file=/only/in/the/pod"])json");
  EXPECT_EQ(found.at(0).unread_flags, "");
  EXPECT_EQ(found.at(0).settings().scope.only_namespace, "vpa");
  EXPECT_EQ(fmt::format("{}", found.at(0).settings().election->lease), "vpa/plumb-a-$(NONE)$(");
  EXPECT_EQ(found.at(0).account.name, "default");
}

TEST(Components, ASingleRoleKeepsItsWebhookLeaseInKubeSystemUnlessToldOtherwise) {
  const auto found = components_with(R"("image": "plumb", "args": ["updater"])");
  EXPECT_EQ(found.at(0).settings().webhook_lease.ns, "kube-system");
}

TEST(Components, TheCertificateIsInTheDeepestMountThatHoldsIt) {
  const std::vector<std::tuple<std::string, std::string, std::string>> rows{
      {"/etc/tls", "/etc/tls-certs", "second"},
      {"/etc", "/etc/tls-certs/", "second"},
      {"/etc/tls-certs/tls.crt", "/etc/tls-certs", "first"},
      {"/etc/tls", "/var", ""}};
  for (const auto& [first, second, expected] : rows) {
    auto deployment = R"({"metadata": {"namespace": "vpa"}, "spec": {"template": {"spec": {
        "containers": [{"image": "plumb", "volumeMounts": [{"name": "a"}, {"name": "b"}],
            "args": ["admission-controller", "--tls-cert-file=/etc/tls-certs/tls.crt"]}],
        "volumes": [{"name": "a", "secret": {"secretName": "first"}},
                    {"name": "b", "secret": {"secretName": "second"}}]}}}})"_json;
    auto& mounts = deployment["spec"]["template"]["spec"]["containers"][0]["volumeMounts"];
    mounts[0]["mountPath"] = first;
    mounts[1]["mountPath"] = second;
    const auto found = objects::must(kube::decode(deployment.dump(), components_in));
    EXPECT_EQ(found.at(0).certificate_secret.view(), expected) << first << " and " << second;
  }
}

TEST(Certificates, TheLongestLivedValidOneOfABundleIsJudged) {
  constexpr Time now{1'767'225'600s};
  constexpr Duration day = 24h;
  const auto pem = [&](Duration from, Duration until) {
    return objects::must(listeners::make_authority("ca", {now + from, now + until})).certificate;
  };
  const std::vector<std::tuple<std::string, Verdict, std::string>> rows{
      {pem(-300 * day, 65 * day), Verdict::passed, "expires in 65d"},
      {pem(-345 * day, 20 * day), Verdict::warning, "expires in 20d"},
      {pem(-16h, 8h), Verdict::passed, "expires in 8h"},
      {pem(-9 * day, -1h) + pem(-day, 90 * day) + pem(day, 99 * day), Verdict::passed, "in 90d"},
      {pem(-9 * day, -3h), Verdict::failed, "expired 3h ago"},
      {pem(day, 9 * day), Verdict::failed, "not valid before 2026-01-02"},
      {"", Verdict::failed, "is missing"},
      {"-----BEGIN CERTIFICATE-----\n!\n", Verdict::failed, "not PEM"},
  };
  for (const auto& [bundle, verdict, words] : rows) {
    const auto finding = judge_certificates("it", bundle, now, "Renew it");
    EXPECT_EQ(finding.verdict, verdict) << finding.message;
    EXPECT_THAT(finding.message, testing::HasSubstr(words));
  }
}

}  // namespace
}  // namespace plumb::cli::doctor
