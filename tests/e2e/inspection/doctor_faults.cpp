// One healthy installation is broken in one way after another, and mended in between.

#include <ranges>

#include "kube/api/webhook_configuration.hpp"
#include "kube/base/base64.hpp"
#include "tests/e2e/inspection/doctor.hpp"

namespace plumb::e2e {
namespace {

/// Changes the cluster, and remembers how to change it back.
class Saboteur {
 public:
  explicit Saboteur(const Scenario& it) : it_(it) {}

  /// Replaces the value at a JSON pointer. `writer` is the program that the API server records.
  void set(const std::string& path, const std::string& pointer, const Document& value,
           const std::string& writer = "plumb") {
    const auto before = field(it_.admin().get(path), pointer);
    put(path + "?fieldManager=" + writer, pointer, value);
    undo_.emplace_back([this, path, pointer, before] { put(path, pointer, before); });
  }

  void add(const std::string& collection, const Document& object) {
    it_.admin().create(collection + "?fieldManager=upstream", object);
    undo_.emplace_back([this, path = collection + "/" + object["metadata"].value("name", "")] {
      it_.admin().remove(path);
    });
  }

  void cut_webhook() {
    auto& service = it_.cluster().webhook_service;
    service.set_flow(sandbox::Relay::Flow::cut);
    undo_.emplace_back([&service] { service.set_flow(sandbox::Relay::Flow::open); });
  }

  void mend() {
    for (const auto& undo : std::views::reverse(undo_)) undo();
    undo_.clear();
  }

  const Scenario& it() const { return it_; }

 private:
  void put(const std::string& path, const std::string& pointer, const Document& value) const {
    const Document operation{{"op", "add"}, {"path", pointer}, {"value", value}};
    const auto response = it_.admin().send({.method = kube::Method::patch,
                                            .path = path,
                                            .body = Document::array({operation}).dump(),
                                            .content_type = kube::media::json_patch});
    expect(response.ok(), "cannot patch {}: {}", path, response.body);
  }

  const Scenario& it_;
  std::vector<std::function<void()>> undo_;
};

struct Fault {
  std::function<void(Saboteur&)> cause;
  Expected finding;
};

constexpr auto own_deployment = "/apis/apps/v1/namespaces/kube-system/deployments/plumb";
constexpr auto own_arguments = "/spec/template/spec/containers/0/args";
constexpr auto own_secret = "/api/v1/namespaces/kube-system/secrets/serving";
constexpr auto own_registration =
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/vpa-webhook-config";
constexpr auto updater_binding =
    "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/plumb-updater";

/// Of a year's life, in base64.
std::string certificate_ending_in(Duration span) {
  const auto until = sandbox::now() + span;
  return kube::encode_base64(
      sandbox::must(kube::make_authority("test", {until - 365 * 24h, until})).certificate);
}

std::function<void(Saboteur&)> setting(const std::string& path, const std::string& pointer,
                                       const Document& value) {
  return [=](Saboteur& saboteur) { saboteur.set(path, pointer, value); };
}

std::function<void(Saboteur&)> with_flag(const std::string& flag) {
  return setting(own_deployment, own_arguments, Document::array({"run", flag}));
}

std::vector<Fault> faults_of_the_deployment() {
  return {
      {setting(own_deployment, "/spec/replicas", 0),
       {"installation", "failed", {"scaled to zero"}}},
      {[](Saboteur& saboteur) {
         auto unready = deployment_of("slow", "plumb", {"run"});
         unready["spec"]["template"]["metadata"]["annotations"][sandbox::ready_after_annotation] =
             "1h";
         saboteur.add(kinds::deployment.path(kube_system), unready);
       },
       {"installation", "failed", {"0 of 2 replicas ready"}}},
      {[](Saboteur& saboteur) {
         saboteur.set(own_deployment, "/spec/strategy/rollingUpdate",
                      {{"maxSurge", 0}, {"maxUnavailable", 1}});
         saboteur.set(own_deployment, "/spec/template/metadata/annotations",
                      {{sandbox::ready_after_annotation, "1h"}});
       },
       {"installation", "warning", {"1 of 2 replicas ready"}}},
      {with_flag("--no-such-flag"), {"installation", "warning", {"no-such-flag"}}},
      {setting(own_deployment, "/spec/template/spec/serviceAccountName", "nobody"),
       {"permissions", "failed", {"kube-system/nobody does not exist"}}},
      {setting(updater_binding, "/subjects", Document::array()),
       {"permissions",
        "failed",
        {"may not create pods/eviction across the cluster", "ClusterRole"}}},
      {with_flag("--leader-elect=false"), {"leases", "failed", {"2 replicas", "no election"}}},
      {with_flag("--leader-elect-resource-name=absent"),
       {"leases", "failed", {"kube-system/absent does not exist"}}},
  };
}

std::vector<Fault> faults_of_the_webhook() {
  const std::string bundle = "/webhooks/0/clientConfig/caBundle";
  return {
      {setting(own_registration, bundle, certificate_ending_in(-72h)),
       {"certificates", "failed", {"the CA", "expired 3d ago"}}},
      {setting(own_secret, "/data/tls.crt", certificate_ending_in(73h)),
       {"certificates", "warning", {"the serving certificate", "expires in 3d"}}},
      {setting(own_secret, "/data/tls.crt", certificate_ending_in(400 * 24h)),
       {"certificates", "failed", {"the serving certificate", "is not valid before"}}},
      {setting(own_secret, "/data/tls.crt", ""),
       {"certificates", "failed", {"the serving certificate", "is missing"}}},
      {setting(own_registration, "/webhooks/0/namespaceSelector",
               members(R"("matchLabels": {"kubernetes.io/metadata.name": "unknown"})")),
       {"webhook", "skipped", {"no namespace that it covers"}}},
      {setting(own_deployment, "/spec/template/spec/volumes/0/secret/secretName", "absent"),
       {"certificates", "failed", {"Secret kube-system/absent does not exist"}}},
      {setting(own_registration, "/webhooks", Document::array()),
       {"webhook", "failed", {"no MutatingWebhookConfiguration"}}},
      {setting(own_registration, "/webhooks/0/rules", Document::array()),
       {"webhook", "failed", {"no rule for pods"}}},
      {&Saboteur::cut_webhook,
       {"webhook", "failed", {"unchanged", "hostNetwork", "port 8000 in the firewall"}}},
      {[=](Saboteur& saboteur) {
         saboteur.set(own_registration, "/webhooks/0/failurePolicy", "Fail");
         saboteur.set(own_registration, bundle, certificate_ending_in(100 * 24h));
       },
       {"webhook", "failed", {"x509"}}},
      // The Service does not exist, so the API server has no address to dial.
      {setting(own_registration, "/webhooks/0/clientConfig",
               members(R"("service": {"namespace": "kube-system", "name": "absent"})")),
       {"webhook", "failed", {"kube-system/absent has no ready endpoint"}}},
  };
}

Document foreign_lease(const std::string& name) {
  return {{"metadata", {{"name", name}}},
          {"spec",
           {{"holderIdentity", "stranger"},
            {"leaseDurationSeconds", 600},
            {"renewTime", kube::format_micro_time(sandbox::now())}}}};
}

std::vector<Fault> faults_of_rivalry() {
  return {
      {[](Saboteur& saboteur) {
         saboteur.add(kinds::deployment.path(kube_system),
                      deployment_of("vpa-updater", "autoscaling/vpa-updater:1.7.1", {"--v=4"}));
       },
       {"rivals",
        "failed",
        {"upstream's updater in the Deployment kube-system/vpa-updater", "1 VPA"}}},
      {[](Saboteur& saboteur) {
         saboteur.add(kinds::lease.path(saboteur.it().ns()), foreign_lease("vpa-updater"));
       },
       {"rivals", "failed", {"stranger", "vpa-updater"}}},
      {[](Saboteur& saboteur) {
         saboteur.add(kinds::lease.path(kube_system), foreign_lease("shared"));
         with_flag("--leader-elect-resource-name=shared")(saboteur);
       },
       {"leases", "warning", {"stands by", "upstream"}}},
      {[](Saboteur& saboteur) {
         const kube::WebhookConfiguration theirs{
             .name = Name{"theirs"},
             .address = "https://" + saboteur.it().stage().dead_port.address(),
             .timeout = 1s};
         saboteur.add(kinds::webhook_configuration.path(),
                      Document::parse(encode_webhook_configuration(theirs, "")));
       },
       {"rivals", "failed", {"delete mutatingwebhookconfiguration theirs"}}},
      {[](Saboteur& saboteur) {
         const auto& it = saboteur.it();
         saboteur.add(kinds::vpa.path(it.ns()), autoscaler_object({.name = "contested"}, {"Off"}));
         saboteur.set(it.path(kinds::vpa, "contested", "status"), "/status",
                      advice_status({{"1/1Gi"}})["status"], "vpa-recommender");
       },
       {"rivals", "failed", {"vpa-recommender", "contested"}}},
  };
}

void describe_replica(const Scenario& it) {
  it.admin().create("/api/v1/namespaces/kube-system/secrets",
                    {{"metadata", {{"name", "serving"}}},
                     {"data", {{"tls.crt", certificate_ending_in(200 * 24h)}}}});
  auto deployment = deployment_of("plumb", "example/plumb:1", {"run"});
  auto& pod = deployment["spec"]["template"]["spec"];
  pod["volumes"][0] = members(R"("name": "tls", "secret": {"secretName": "serving"})");
  pod["containers"][0]["volumeMounts"][0] =
      members(R"("name": "tls", "mountPath": "/etc/tls-certs")");
  it.admin().create(kinds::deployment.path(kube_system), deployment);
  // One that keeps to other namespaces is no rival.
  it.admin().create(kinds::deployment.path(kube_system),
                    deployment_of("vpa-recommender", "autoscaling/vpa-recommender:1.7.1",
                                  {"--ignored-vpa-object-namespaces=" + it.ns().str()}));
}

}  // namespace

void names_each_fault(Scenario& it) {
  clear_installation(it);
  describe_replica(it);
  // It would otherwise mend the registration.
  start_afresh(it, {.flags = {{"reload-cert", "false"}}});
  it.autoscale({}, {});
  Saboteur saboteur{it};
  for (const auto& faults :
       {faults_of_the_deployment(), faults_of_the_webhook(), faults_of_rivalry()}) {
    await_health(it);
    for (const auto& [cause, finding] : faults) {
      cause(saboteur);
      await_finding(it, finding);
      saboteur.mend();
    }
  }
  await_health(it);
}

}  // namespace plumb::e2e
