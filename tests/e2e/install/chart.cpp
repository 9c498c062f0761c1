#include <regex>
#include <set>

#include "kube/api/encode.hpp"
#include "kube/base/base64.hpp"
#include "kube/base/scanner.hpp"
#include "kube/client/read_file.hpp"
#include "kube/tls/certificates.hpp"
#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/harness/tenant.hpp"
#include "tests/e2e/install/install.hpp"
#include "tests/e2e/install/release.hpp"

namespace plumb::e2e {
namespace {

constexpr kube::Kind managed_certificate{"cert-manager.io", "v1", "certificates", "Certificate"};

const Workload steady_pair{.replicas = 2, .usage = steady_usage};

/// Those of other projects that the chart can use, with no schema and no controller.
void install_foreign_kinds(Stage& stage) {
  install_flocks(stage);
  std::string definitions;
  for (const auto& kind :
       {managed_certificate, kube::Kind{"cert-manager.io", "v1", "issuers", "Issuer"},
        kube::Kind{"monitoring.coreos.com", "v1", "servicemonitors", "ServiceMonitor"},
        kube::Kind{"monitoring.coreos.com", "v1", "prometheusrules", "PrometheusRule"}}) {
    definitions += fmt::format(R"(---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {}}}
spec:
  group: {}
  scope: Namespaced
  names: {{kind: {}, plural: {}}}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}
)",
                               kind.qualified_plural(), kind.group, kind.name, kind.plural);
  }
  stage.cluster.control_plane.apply({stage.cluster.scratch.write("foreign.yaml", definitions)});
}

void provoke_every_feature(const Scenario& it) {
  const Workload shrunk{
      .name = "shrunk", .replicas = 2, .containers = {{"4/4Gi", "/4Gi"}}, .usage = steady_usage};
  const Workload killed{.name = "killed",
                        .replicas = 2,
                        .containers = {{"1/100Mi", "/100Mi"}},
                        .usage = steady_usage};
  auto paused = killed;
  paused.name = "paused";
  const Workload held{.name = "held", .replicas = 1, .usage = steady_usage};
  it.create(kinds::checkpoint, checkpoint_object("gone", "first"));
  for (const auto& workload : {steady_pair, shrunk, killed, paused, held})
    it.create(kinds::deployment, workload_object(workload));
  scale_on_cpu(it, held);
  for (const auto& workload : {steady_pair, killed, held}) it.autoscale(workload, {});
  it.autoscale(paused, {.annotations = {{"plumb.vpa/paused", "true"}}});
  it.autoscale(shrunk, {.mode = "InPlaceOrRecreate", .recommender = "nobody"}, {{steady_target}});

  const Workload birds{.kind = &flock, .name = "birds"};
  auto owner = kube::new_object(flock, {.name = Name{birds.name}});
  owner["spec"] = {{"replicas", 1}, {"selector", "app=birds"}};
  it.create(kinds::pod, pod_object(birds, it.create(flock, owner)));
  it.autoscale(birds, {});

  it.await_requests(steady_pair, steady_target);
  it.await_requests(shrunk, steady_target);
  it.await_condition("UpdateHeld", {"minReplicas"}, held.name);
  it.await_condition("SizedForHpa", {}, held.name);
}

void await_requests_for(const Release& release, const std::set<std::string>& rights) {
  for (const auto& right : rights) {
    wait_until("Plumb has used its right to " + right, [&] {
      return !release
                  .requests([&](const AuditEntry& entry) {
                    return entry.succeeded() && entry.verb + " " + entry.resource == right;
                  })
                  .empty();
    });
  }
}

/// Those that exist only after a fault are left to the suite Alerts.
std::set<std::string> monitored_metrics() {
  const std::regex series{R"(((?:plumb|vpa|process)_\w+)\{)"};
  std::set<std::string> names;
  for (const std::string file : {"alerts.yaml", "dashboard.json"}) {
    const auto text =
        sandbox::must(kube::read_file(sandbox::source_path("deploy/helm/plumb/files/" + file)));
    for (std::sregex_iterator match{text.begin(), text.end(), series}, end; match != end; ++match)
      names.insert(match->str(1));
  }
  expect(names.size() > 20, "too few metrics are monitored");
  names.erase("plumb_actor_restarts_total");
  return names;
}

void await_monitored_metrics(const ChartPod& leader) {
  for (const auto& name : monitored_metrics()) {
    wait_until(name + " is exported", [&] {
      const auto page = leader.get("/metrics").body;
      return page.find("\n" + name + " ") != std::string::npos ||
             page.find("\n" + name + "{") != std::string::npos;
    });
  }
}

void rights_suffice_for_every_feature(Scenario& it) {
  const auto bystander = it.neighbour("left");
  const auto untouched = bystander.deploy(steady_pair);
  bystander.autoscale(steady_pair, {});
  Release release{it, R"("flags": {"checkpoints-gc-interval": "2s"}, "metrics": {
      "serviceMonitor": {"enabled": true}, "alerts": {"enabled": true},
      "dashboard": {"enabled": true}})"};
  release.start();
  release.await_reached();

  provoke_every_feature(it);
  await_requests_for(
      release, {"create pods/eviction", "patch pods/resize", "get flocks/scale", "create events",
                "create verticalpodautoscalers", "update leases", "patch secrets",
                "create verticalpodautoscalercheckpoints", "patch verticalpodautoscalercheckpoints",
                "delete verticalpodautoscalercheckpoints", "list nodes", "list resourcequotas"});
  await_monitored_metrics(release.pods().front());
  release.expect_enough_rights();

  expect(!bystander.vpa().contains("status"), "a namespace that is not listed got a status");
  bystander.expect_untouched(steady_pair, untouched);
  const auto own = fmt::format(R"("namespace": "{}", "name": "other", )", release.key().ns);
  for (const auto& right :
       {own + R"("verb": "get", "resource": "secrets")",
        own + R"("verb": "create", "resource": "secrets")",
        own + R"("verb": "delete", "resource": "pods")",
        own + R"("verb": "patch", "group": "apps", "resource": "deployments")",
        std::string{R"("verb": "create", "group": "admissionregistration.k8s.io",
                                           "resource": "mutatingwebhookconfigurations")"}}) {
    expect(!release.may(right), "the chart grants {}", right);
  }
}

void expect_writes_only_where_listed(const Scenario& it, const Release& release) {
  const auto in = [](const Name& ns, std::string_view right) {
    return fmt::format(R"("namespace": "{}", {})", ns, right);
  };
  expect(!release.may(in(it.ns(), R"("verb": "patch", "resource": "pods")")),
         "the chart lets Plumb change images");
  for (const std::string_view right :
       {R"("verb": "create", "resource": "pods", "subresource": "eviction")",
        R"("verb": "patch", "resource": "pods", "subresource": "resize")",
        R"("verb": "create", "resource": "events")",
        R"("verb": "create", "group": "autoscaling.k8s.io", "resource": "verticalpodautoscalers")",
        R"("verb": "patch", "group": "autoscaling.k8s.io", "resource": "verticalpodautoscalers",
           "subresource": "status")",
        R"("verb": "delete", "group": "autoscaling.k8s.io",
           "resource": "verticalpodautoscalercheckpoints")"}) {
    expect(release.may(in(it.ns(), right)), "the chart does not grant {}", right);
    expect(!release.may(in(Name{"kube-system"}, right)), "the chart grants {} in kube-system",
           right);
  }
}

void only_boosts_bring_the_right_to_patch_pods(Scenario& it) {
  Release release{it, ""};
  expect_writes_only_where_listed(it, release);
  release.upgrade(R"("flags": {"feature-gates": "CPUStartupBoost=true"})");
  release.start();
  release.await_reached();

  const Workload boosted{.name = "boosted", .replicas = 1};
  it.autoscale(boosted, {.mode = "Off",
                         .spec = R"("startupBoost": {"cpu": {"type": "Factor", "factor": 3}})"});
  const Workload resized{.name = "resized"};
  it.deploy(resized);
  it.autoscale(resized, {.mode = "InPlaceOrRecreate", .recommender = "nobody"}, {{steady_target}});
  it.await_requests(resized, steady_target);
  it.deploy(boosted);
  for (const auto& workload : {resized, boosted}) {
    const auto path = kinds::pod.path(it.pods(workload).front()->meta.key);
    wait_until("the pod is marked as resized, and not as boosted", [&] {
      const auto annotations = field(it.admin().get(path), "/metadata/annotations");
      return annotations.contains("vpaInPlaceUpdated") &&
             !annotations.contains("vpaCpuStartupBoost/first");
    });
  }
  release.expect_enough_rights();
}

void one_namespace_needs_no_other(Scenario& it) {
  Release release{
      it, fmt::format(R"("namespaces": [], "onlyNamespace": "{}", "hostNetwork": true)", it.ns())};
  release.start();
  release.await_reached();
  it.deploy(steady_pair);
  it.autoscale(steady_pair, {});
  it.await_requests(steady_pair, steady_target);
  release.expect_enough_rights();
  expect(!release.may(R"("verb": "list", "resource": "pods", "namespace": "default")"),
         "the chart lets Plumb list the pods of another namespace");

  auto pod = pod_to_be_sized(it);
  const auto admit = [&] {
    return it.admin().create(kinds::pod.path(it.ns()) + "?dryRun=All", pod);
  };
  wait_until("a pod is sized", [&] { return has_its_size(admit()); });
  pod["metadata"]["labels"].update(release.pod_template()["metadata"]["labels"]);
  expect(!has_its_size(admit()), "a pod with Plumb's own labels went through the webhook");
}

void recommendations_alone_touch_no_pod(Scenario& it) {
  Release release{it, R"("mode": "recommend")"};
  release.start();
  const auto before = it.deploy(steady_pair);
  it.autoscale(steady_pair, {});
  it.await_target(steady_target);
  await_requests_for(release, {"create verticalpodautoscalercheckpoints"});
  release.expect_enough_rights();
  it.expect_untouched(steady_pair, before);
  expect(!it.admin().find(release.registration_path()), "there is a webhook configuration");
  expect(
      !release.may(fmt::format(R"("verb": "create", "resource": "pods", "subresource": "eviction",
                         "namespace": "{}")",
                               it.ns())),
      "the chart lets Plumb evict");
}

void view_suffices_to_explain(Scenario& it) {
  Release release{it, R"("mode": "recommend")"};
  release.start();
  it.deploy(steady_pair);
  it.autoscale(steady_pair, {});
  await_requests_for(release, {"create verticalpodautoscalercheckpoints"});

  const Tenant tenant{it, {"configmaps"}};
  expect(tenant.plumb({"explain", "web"}).status != 0, "the tenant needs no role");
  it.admin().create(
      fmt::format("/apis/rbac.authorization.k8s.io/v1/namespaces/{}/rolebindings", it.ns()),
      members(R"("metadata": {"name": "view"}, "roleRef": {"kind": "ClusterRole", "name": "view"},
          "subjects": [{"kind": "Group", "name": "system:serviceaccounts:kube-system"}])"));
  wait_until("the role view lets a tenant explain a VPA",
             [&] { return tenant.plumb({"explain", "web"}).status == 0; });
  expect_equal("what the tenant could not read", tenant.explain()["gaps"], Document::array());
}

void dry_run_only_reads(Scenario& it) {
  Release release{it, R"("mode": "dry-run")"};
  it.deploy(steady_pair);
  it.autoscale(steady_pair, {}, {{"100m/100Mi"}});
  release.start();
  wait_until("Plumb says what it would evict",
             [&] { return !release.pods().front().logged("would_evict").empty(); });
  release.expect_enough_rights();
  expect_equal("writes", release.requests(&AuditEntry::is_write).size(), 0);
  expect(!it.admin().find(release.secret_path()), "there is a Secret");
}

/// Does what cert-manager and the kubelet would: issues the pair, injects its CA, and mounts it.
Release::Adapt play_cert_manager(const Scenario& it, const Release& release) {
  const Document wanted = it.admin().get(managed_certificate.path(release.key()))["spec"];
  const Document pod = release.pod_template()["spec"];
  expect_equal("the mounted Secret", field(pod, "/volumes/0/secret/secretName"),
               wanted["secretName"]);
  const kube::Validity validity{sandbox::now() - 1h, sandbox::now() + 24h};
  const auto authority = sandbox::must(kube::make_authority("managed", validity));
  const auto pair = sandbox::must(kube::issue_certificate(
      authority, {.common_name = "managed",
                  .hosts = wanted["dnsNames"].get<std::vector<std::string>>(),
                  .validity = validity}));
  it.cluster().scratch.write("tls.crt", pair.certificate);
  const std::string folder = it.cluster().scratch.write("tls.key", pair.key).parent_path();

  auto registration = it.admin().get(release.registration_path());
  expect_equal("the certificate to inject",
               registration["metadata"]["annotations"]["cert-manager.io/inject-ca-from"],
               fmt::format("{}", release.key()));
  registration["webhooks"][0]["clientConfig"]["caBundle"] =
      kube::encode_base64(authority.certificate);
  it.admin().patch(release.registration_path(), {{"webhooks", registration["webhooks"]}});
  const std::string mount = field(pod, "/containers/0/volumeMounts/0/mountPath");
  return [folder, mount](sandbox::Launch& launch, const std::string&) {
    for (auto& word : launch.arguments) {
      if (const auto at = word.find(mount); at != std::string::npos)
        word.replace(at, mount.size(), folder);
    }
  };
}

void cert_manager_can_stand_in(Scenario& it) {
  Release release{it, R"("certManager": {"enabled": true}, "flags": {"webhook-drain-time": "0s"})"};
  const auto shape = [&] {
    auto webhooks = it.admin().get(release.registration_path())["webhooks"];
    webhooks[0]["clientConfig"].erase("caBundle");
    return webhooks;
  };
  release.start(1, play_cert_manager(it, release));
  release.await_reached();
  release.expect_enough_rights();
  expect(!release.may(fmt::format(R"("verb": "patch", "group": "admissionregistration.k8s.io",
             "resource": "mutatingwebhookconfigurations", "name": "{}")",
                                  release.key().name)),
         "the chart lets Plumb change a registration that is not its job");
  const auto from_the_chart = shape();

  release.stop_oldest();
  release.upgrade("");
  release.start();
  release.await_reached();
  expect_equal("what Plumb itself registers", shape(), from_the_chart);
}

void cert_manager_can_take_over(Scenario& it) {
  Release release{it, R"("flags": {"webhook-drain-time": "0s"})"};
  release.start();
  release.await_reached();
  release.upgrade(R"("certManager": {"enabled": true})");
  release.start(1, play_cert_manager(it, release));
  release.stop_oldest();
  release.await_reached();
}

}  // namespace

/// The chart, the image and the package. Each case has an installation of its own, and all of them
/// share one cluster.
PLUMB_SUITE(install_suite) {
  Suite suite{.name = "Install", .prepare = install_foreign_kinds};
  suite.add("TheChartsRightsSufficeAndEveryMonitoredMetricIsExported",
            rights_suffice_for_every_feature, with_resizes);
  suite.add("WritesStayInTheListedNamespacesAndOnlyBoostsPatchPods",
            only_boosts_bring_the_right_to_patch_pods, with_resizes);
  suite.add("OneNamespaceNeedsNoRightToAnother", one_namespace_needs_no_other);
  suite.add("RecommendationsAloneTouchNoPod", recommendations_alone_touch_no_pod);
  suite.add("TheRoleViewSufficesToExplain", view_suffices_to_explain);
  suite.add("ADryRunOnlyReads", dry_run_only_reads);
  suite.add("CertManagerCanStandInAndBeDroppedAgain", cert_manager_can_stand_in);
  suite.add("CertManagerCanTakeOverARunningRelease", cert_manager_can_take_over);
  add_certificate_cases(suite);
  add_artifact_cases(suite);
  add_sharing_cases(suite);
  return suite;
}

}  // namespace plumb::e2e
