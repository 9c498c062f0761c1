#include "tests/sandbox/control_plane.hpp"

#include <algorithm>

#include "kube/api/base64.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

constexpr std::string_view audit_policy = R"(
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: Metadata, userGroups: ["system:serviceaccounts"]}
)";

constexpr std::string_view controllers =
    "deployment,replicaset,replicationcontroller,statefulset,daemonset,job,cronjob,"
    "disruption,resourcequota,garbagecollector,namespace,clusterrole-aggregation";

bool is_established(const Document& definition) {
  return std::ranges::any_of(
      field(definition, "/status/conditions"), [](const Document& condition) {
        return condition["type"] == "Established" && condition["status"] == "True";
      });
}

}  // namespace

ControlPlane::ControlPlane(const Scratch& scratch)
    : scratch_(scratch),
      authority_(scratch, "cluster"),
      admin_pair_(authority_.issue_client("admin", "system:masters")),
      admin_(admin_endpoint()),
      admin_kubeconfig_(sandbox::write_kubeconfig(
          scratch, "admin",
          {{"client-certificate-data", kube::encode_base64(admin_pair_.certificate)},
           {"client-key-data", kube::encode_base64(admin_pair_.key)}},
          api_port_, authority_)),
      audit_(scratch / "audit.log") {
  start_etcd();
  start_api_server();
  start_controller_manager();
  start_scheduler();
}

kube::Endpoint ControlPlane::endpoint() const {
  return {.server = "https://" + api_port_.address(),
          .tls = {.authority = {.text = authority_.certificate()}},
          .compression = false};
}

kube::Endpoint ControlPlane::admin_endpoint() const {
  auto admin = endpoint();
  admin.tls.client_certificate.text = admin_pair_.certificate;
  admin.tls.client_key.text = admin_pair_.key;
  return admin;
}

Launch ControlPlane::launch(const std::string& program, std::vector<std::string> arguments) const {
  return {.program = find_program(program),
          .arguments = std::move(arguments),
          // Go trades memory for CPU, which is what the tests are short of.
          .environment = {{"GOGC", "300"}},
          .output = scratch_ / (program + ".log")};
}

void ControlPlane::start_etcd() {
  const auto clients = "http://" + etcd_port_.address();
  const auto peers = "http://" + etcd_peer_port_.address();
  auto etcd =
      launch("etcd", {"--name=sandbox", "--data-dir=" + (scratch_ / "etcd").string(),
                      "--listen-client-urls=" + clients, "--advertise-client-urls=" + clients,
                      "--listen-peer-urls=" + peers, "--initial-advertise-peer-urls=" + peers,
                      "--initial-cluster=sandbox=" + peers, "--quota-backend-bytes=8589934592"});
  etcd_.emplace(std::move(etcd));
  const Client probe{{.server = clients}};
  wait_until("etcd is healthy", [&] {
    etcd_->expect_running();
    return probe.send({.path = "/health", .timeout = 5s}).ok();
  });
}

void ControlPlane::start_api_server() {
  const auto& serving = authority_.serving();
  api_server_.emplace(launch(
      "kube-apiserver",
      {"--etcd-servers=http://" + etcd_port_.address(),
       // Even a Service's address is on loopback.
       "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
       "--service-cluster-ip-range=127.96.0.0/16", "--endpoint-reconciler-type=none",
       fmt::format("--secure-port={}", api_port_.number()), "--permit-address-sharing",
       "--tls-cert-file=" + serving.certificate, "--tls-private-key-file=" + serving.key,
       "--client-ca-file=" + authority_.certificate_file().string(), "--authorization-mode=RBAC",
       "--service-account-issuer=https://localhost",
       "--service-account-key-file=" + serving.certificate,
       "--service-account-signing-key-file=" + serving.key,
       // These would wait for controllers that the sandbox does without.
       "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
       "--audit-policy-file=" + scratch_.write("audit-policy.yaml", audit_policy).string(),
       "--audit-log-path=" + (scratch_ / "audit.log").string(), "--audit-log-maxsize=100000"}));
  wait_until("the API server is ready", [&] {
    api_server_->expect_running();
    return admin_.send({.path = "/readyz", .timeout = 5s}).ok() &&
           admin_.send({.path = "/api/v1/namespaces/default"}).ok();
  });
}

void ControlPlane::start_controller_manager() {
  controller_manager_.emplace(launch(
      "kube-controller-manager",
      {"--kubeconfig=" + admin_kubeconfig_.string(), "--leader-elect=false", "--secure-port=0",
       fmt::format("--controllers={}", controllers), "--kube-api-qps=500", "--kube-api-burst=1000",
       // Else it makes a folder under /usr.
       "--flex-volume-plugin-dir=" + (scratch_ / "volume-plugins").string()}));
}

void ControlPlane::start_scheduler() {
  scheduler_.emplace(launch("kube-scheduler", {"--kubeconfig=" + admin_kubeconfig_.string(),
                                               "--leader-elect=false", "--secure-port=0",
                                               "--kube-api-qps=500", "--kube-api-burst=1000"}));
}

void ControlPlane::kubectl(std::vector<std::string> arguments) const {
  arguments.push_back("--kubeconfig=" + admin_kubeconfig_.string());
  arguments.push_back("--cache-dir=" + (scratch_ / "kubectl-cache").string());
  run({.program = find_program("kubectl"),
       .arguments = std::move(arguments),
       .output = scratch_ / fmt::format("kubectl-{}.log", ++kubectl_runs_)});
}

void ControlPlane::apply(const std::vector<Path>& manifests) const {
  std::vector<std::string> arguments{"apply", "--server-side"};
  for (const auto& manifest : manifests) arguments.push_back("--filename=" + manifest.string());
  kubectl(std::move(arguments));
  wait_until("every CRD is established", [&] {
    controller_manager_->expect_running();
    scheduler_->expect_running();
    const auto all = admin_.get("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
    return std::ranges::all_of(all["items"], is_established);
  });
}

Identity ControlPlane::issue_identity(const std::string& account) const {
  constexpr std::chrono::seconds lifetime = std::chrono::days{365};
  const auto issued =
      admin_.create(fmt::format("/api/v1/namespaces/kube-system/serviceaccounts/{}/token",
                                kube::url_escape(account)),
                    {{"spec", {{"expirationSeconds", lifetime.count()}}}});
  auto holder = endpoint();
  holder.login.token = issued["status"]["token"];
  const auto review = Client{holder}.create("/apis/authentication.k8s.io/v1/selfsubjectreviews",
                                            Document::object());
  return {.token = holder.login.token,
          .credential = review["status"]["userInfo"]["extra"].at(credential_field).at(0)};
}

Path ControlPlane::write_kubeconfig(const std::string& name, const Identity& identity,
                                    const Port& port) const {
  return sandbox::write_kubeconfig(scratch_, name, {{"token", identity.token}}, port, authority_);
}

Path write_kubeconfig(const Scratch& scratch, const std::string& name, const Document& user,
                      const Port& port, const Authority& authority) {
  const auto only = [](const std::string& key, const Document& value) {
    return Document::array({{{"name", "sandbox"}, {key, value}}});
  };
  const Document config{
      {"apiVersion", "v1"},
      {"kind", "Config"},
      {"current-context", "sandbox"},
      {"contexts", only("context", {{"cluster", "sandbox"}, {"user", "sandbox"}})},
      {"users", only("user", user)},
      {"clusters", only("cluster", {{"server", "https://" + port.address()},
                                    {"certificate-authority", authority.certificate_file()}})}};
  return scratch.write(name + ".kubeconfig", config.dump(2));
}

}  // namespace plumb::sandbox
