#include <sstream>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "cli/doctor/checks.hpp"
#include "kube/base/json.hpp"
#include "kube/client/dry_run_requests.hpp"
#include "kube/tls/certificates.hpp"
#include "tests/unit/api/objects.hpp"
#include "tests/unit/cli/common/scripted_api.hpp"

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
      {R"("image": "team/plumb-recommender:1", "args": ["--v=4"])", "plumb recommender"},
      {R"("image": "team/plumb:0.1.0-updater")", "plumb updater"},
      {R"("image": "team/plumb/admission-controller:1")", "plumb admission-controller"},
      {R"("image": "team/vpa-updater:plumb-0.1.0")", "plumb updater"},
      {R"("image": "plumb:x", "name": "updater", "args": ["--v=4"])", "plumb updater"},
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
    if (first.ends_with(".crt")) mounts[0]["subPath"] = "tls.crt";
    const auto found = objects::must(kube::decode(deployment.dump(), components_in));
    EXPECT_EQ(found.at(0).certificate_secret.view(), expected) << first << " and " << second;
  }
}

/// As upstream's chart makes it, which is without a `command`.
nlohmann::json chart_deployment(const std::string& role, std::string_view image) {
  auto deployment = R"({"metadata": {"namespace": "vpa",
      "labels": {"app.kubernetes.io/name": "vertical-pod-autoscaler"}},
    "spec": {"template": {"spec": {"serviceAccountName": "from-the-chart",
      "containers": [{"name": "vpa", "args": ["--v=4"], "env": [{"name": "NAMESPACE", "value": "vpa"}],
                      "volumeMounts": [{"name": "tls", "mountPath": "/etc/tls-certs"}]}],
      "volumes": [{"name": "tls", "secret": {"secretName": "vpa-tls-certs",
                   "items": [{"key": "cert", "path": "serverCert.pem"}]}}]}}}})"_json;
  deployment["metadata"]["name"] = "release-" + role;
  deployment["metadata"]["labels"]["app.kubernetes.io/component"] = role;
  deployment["spec"]["template"]["spec"]["containers"][0]["image"] = image;
  return deployment;
}

TEST(Components, AreKnownByTheLabelsOfAChartAfterItsImageIsSwapped) {
  for (const std::string role : {"recommender", "updater", "admission-controller"}) {
    const auto text = chart_deployment(role, "team/plumb:0.1.0").dump();
    const auto found = objects::must(kube::decode(text, components_in)).at(0);
    EXPECT_TRUE(found.is_plumb);
    EXPECT_EQ(found.command->name, role);
    EXPECT_EQ(found.account.name, "from-the-chart");
    EXPECT_EQ(found.certificate_key, role == "admission-controller" ? "cert" : "");
  }
}

TEST(Components, AreKnownByTheirLeaseIfTheImageHasAnyOtherName) {
  for (const auto& [manager, holder, count] :
       std::vector<std::tuple<std::string, std::string, std::size_t>>{
           {"plumb", "release-admission-controller-5d9c7b-x7k2p", 1},
           {"admission-controller", "release-admission-controller-5d9c7b-x7k2p", 0},
           {"plumb", "laptop", 0},
           {"plumb", "node", 1}}) {
    auto lease =
        R"({"metadata": {"managedFields": [{"fieldsV1": {"f:spec": {"f:renewTime": {}}}}]}})"_json;
    lease["metadata"]["managedFields"][0]["manager"] = manager;
    lease["spec"]["holderIdentity"] = holder;
    nlohmann::json list;
    list["items"].push_back(chart_deployment("admission-controller", "team/autoscaler:2"));
    list["items"][0]["spec"]["template"]["spec"]["hostNetwork"] = holder == "node";
    auto api = scripted_api(
        {{"/apis/apps/v1/deployments?limit=500", {.status = 200, .body = list.dump()}},
         {"/apis/coordination.k8s.io/v1/namespaces/vpa/leases/vpa-admission-controller",
          {.status = 200, .body = lease.dump()}}});
    std::ostringstream out;
    Console console{out, out};
    const auto cluster = objects::must(read_cluster_state(api, console, {}));
    EXPECT_EQ(cluster.components.size(), count) << manager << " " << holder;
    EXPECT_EQ(cluster.others.size(), 1 - count);
  }
}

TEST(Permissions, AnAccountThatWasOnlyGuessedIsNoFailure) {
  ClusterState cluster{.components = {component_of(*command_named("updater"), {}, Name{"vpa"})}};
  cluster.components[0].source = Component::Source::leases;
  auto api =
      scripted_api({{"/api/v1/namespaces/vpa/serviceaccounts/vpa-updater", {.status = 404}}});
  EXPECT_EQ(check_permissions(cluster, api).at(0).verdict, Verdict::skipped);
  cluster.hints.account = Name{"vpa-updater"};
  EXPECT_EQ(check_permissions(cluster, api).at(0).verdict, Verdict::failed);
}

TEST(Webhook, PassesOnlyIfItsOwnInstallationHasAnswered) {
  ClusterState cluster{.components = components_with(R"("image": "plumb", "args": ["run"])")};
  cluster.webhooks->push_back({.name = Name{"vpa-webhook-config"}, .has_rule_for_pods = true});
  const auto verdict_for = [&](std::string_view answered_by) {
    auto vpa = R"({"spec": {"updatePolicy": {"updateMode": "Recreate"}}})"_json;
    vpa["metadata"]["annotations"]["plumb.vpa/answered-by"] = answered_by;
    const auto path = kube::dry_run_vpa_request(Name{"default"}, kube::Lane::normal, 1s).path;
    auto api = scripted_api({{path, {.status = 201, .body = vpa.dump()}}});
    return check_webhook(cluster, api).at(0).verdict;
  };
  EXPECT_EQ(verdict_for(cluster.components[0].settings().own_webhook().view()), Verdict::passed);
  EXPECT_EQ(verdict_for("team/plumb"), Verdict::failed);
  EXPECT_EQ(verdict_for(""), Verdict::skipped);
  cluster.webhooks->push_back({.name = Name{"upstream"}, .has_rule_for_pods = true});
  EXPECT_EQ(verdict_for(""), Verdict::failed);
}

TEST(Certificates, TheLongestLivedValidOneOfABundleIsJudged) {
  constexpr Time now{1'767'225'600s};
  constexpr Duration day = 24h;
  const auto pem = [&](Duration from, Duration until) {
    return objects::must(kube::make_authority("ca", {now + from, now + until})).certificate;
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
