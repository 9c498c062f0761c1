#include "tests/sandbox/control_plane.hpp"

#include <algorithm>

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

constexpr std::string_view controllers_for_real_node =
    "serviceaccount,root-ca-cert-publisher,nodelifecycle,podgc,endpoint,endpointslice";

bool is_established(const Document& definition) {
  return std::ranges::any_of(
      field(definition, "/status/conditions"), [](const Document& condition) {
        return condition["type"] == "Established" && condition["status"] == "True";
      });
}

}  // namespace

ControlPlane::ControlPlane(const Scratch& scratch, NodeKind node_kind, HpaController hpa_controller)
    : scratch_(scratch),
      node_kind_(node_kind),
      authority_(scratch, "cluster", {std::string{api_address_in_guest}}),
      proxy_authority_(scratch, "proxy"),
      admin_pair_(authority_.issue_client("admin", "system:masters")),
      tokens_(authority_),
      admin_(admin_endpoint(api_port_)),
      admin_kubeconfig_(sandbox::write_kubeconfig(scratch, "admin", certificate_user(admin_pair_),
                                                  api_port_, authority_)),
      audit_(scratch / "audit.log") {
  start_etcd();
  start_api_server();
  start_controller_manager(hpa_controller);
  start_scheduler();
}

int ControlPlane::minor_version() {
  static const int minor = [] {
    const auto version = first_line_of(find_program("kube-apiserver"), {"--version"});
    return std::stoi(version.substr(version.find('.') + 1));
  }();
  return minor;
}

kube::Endpoint ControlPlane::admin_endpoint(const Port& port) const {
  return {.server = "https://" + port.address(),
          .tls = {.authority = {.text = authority_.certificate()},
                  .client_certificate = {.text = admin_pair_.certificate},
                  .client_key = {.text = admin_pair_.key}},
          .compression = false};
}

Launch ControlPlane::launch(const std::string& program, std::vector<std::string> arguments) const {
  // Before 1.23 they also serve plain HTTP on a fixed port, some on every address.
  if (program.starts_with("kube-") && minor_version() < 23) {
    arguments.emplace_back(program == "kube-apiserver" ? "--insecure-port=0" : "--port=0");
  }
  return {.program = find_program(program),
          .arguments = std::move(arguments),
          // Go trades memory for CPU, which is what the tests are short of.
          // At 10,000 VPAs, GOGC alone lets it grow to 19 GB.
          .environment = {{"GOGC", "300"}, {"GOMEMLIMIT", "11GiB"}},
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

std::vector<std::string> ControlPlane::api_server_arguments() const {
  const auto& serving = authority_.serving();
  const auto reviewer =
      kubeconfig_text(fmt::format("127.0.0.1:{}", tokens_.port()), authority_, Document::object());
  return {"--etcd-servers=http://" + etcd_port_.address(),
          // Even a Service's address is on loopback.
          "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
          "--service-cluster-ip-range=127.96.0.0/16", "--endpoint-reconciler-type=none",
          fmt::format("--secure-port={}", api_port_.number()),
          "--tls-cert-file=" + serving.certificate, "--tls-private-key-file=" + serving.key,
          "--client-ca-file=" + authority_.certificate_file().string(), "--authorization-mode=RBAC",
          "--authentication-token-webhook-config-file=" +
              scratch_.write("token-reviewer.kubeconfig", reviewer).string(),
          "--service-account-issuer=https://localhost",
          "--service-account-key-file=" + serving.certificate,
          "--service-account-signing-key-file=" + serving.key,
          "--audit-policy-file=" + scratch_.write("audit-policy.yaml", audit_policy).string(),
          "--audit-log-path=" + (scratch_ / "audit.log").string(), "--audit-log-maxsize=100000"};
}

std::vector<std::string> ControlPlane::arguments_for_real_node() const {
  const auto proxy = proxy_authority_.issue_client("aggregator", "aggregators");
  const auto file = [&](const Path& name, std::string_view content) {
    return scratch_.write(name, content).string();
  };
  return {"--authorization-mode=Node", "--kubelet-preferred-address-types=Hostname",
          "--kubelet-certificate-authority=" + authority_.certificate_file().string(),
          "--kubelet-client-certificate=" + file("admin-cert.pem", admin_pair_.certificate),
          "--kubelet-client-key=" + file("admin-key.pem", admin_pair_.key),
          // A real metrics-server learns from these who is asking.
          "--proxy-client-cert-file=" + file("aggregator-cert.pem", proxy.certificate),
          "--proxy-client-key-file=" + file("aggregator-key.pem", proxy.key),
          "--requestheader-client-ca-file=" + proxy_authority_.certificate_file().string(),
          "--requestheader-username-headers=X-Remote-User",
          "--requestheader-group-headers=X-Remote-Group",
          "--requestheader-extra-headers-prefix=X-Remote-Extra-"};
}

void ControlPlane::start_api_server() {
  auto arguments = api_server_arguments();
  if (node_kind_ == NodeKind::real) {
    std::ranges::move(arguments_for_real_node(), std::back_inserter(arguments));
  } else {
    arguments.emplace_back("--disable-admission-plugins=ServiceAccount,TaintNodesByCondition");
  }
  api_server_.emplace(launch("kube-apiserver", std::move(arguments)));
  wait_until("the API server is ready", [&] {
    api_server_->expect_running();
    return admin_.send({.path = "/readyz", .timeout = 5s}).ok() &&
           admin_.send({.path = "/api/v1/namespaces/default"}).ok();
  });
}

void ControlPlane::start_controller_manager(HpaController hpa_controller) {
  std::vector<std::string> arguments{
      "--kubeconfig=" + admin_kubeconfig_.string(), "--leader-elect=false", "--secure-port=0",
      fmt::format("--controllers={}", controllers), "--kube-api-qps=500", "--kube-api-burst=1000",
      // Else it makes a folder under /usr.
      "--flex-volume-plugin-dir=" + (scratch_ / "volume-plugins").string()};
  if (node_kind_ == NodeKind::real) {
    arguments.insert(arguments.end(),
                     {fmt::format("--controllers={}", controllers_for_real_node),
                      "--root-ca-file=" + authority_.certificate_file().string(),
                      // A guest that is short of CPU is still there.
                      "--node-monitor-grace-period=1h", "--node-monitor-period=1s"});
  }
  if (hpa_controller != HpaController::off)
    arguments.emplace_back("--controllers=horizontalpodautoscaling");
  if (hpa_controller == HpaController::quick) {
    arguments.insert(arguments.end(), {"--horizontal-pod-autoscaler-sync-period=1s",
                                       "--horizontal-pod-autoscaler-cpu-initialization-period=0s",
                                       "--horizontal-pod-autoscaler-downscale-stabilization=5s"});
  }
  controller_manager_.emplace(launch("kube-controller-manager", std::move(arguments)));
}

void ControlPlane::start_scheduler() {
  scheduler_.emplace(launch("kube-scheduler",
                            {"--kubeconfig=" + admin_kubeconfig_.string(), "--leader-elect=false",
                             "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=1000"}));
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
  return tokens_.issue({Name{"kube-system"}, Name{account}});
}

Path ControlPlane::write_kubeconfig(const std::string& name, const Identity& identity,
                                    const Port& port) const {
  return sandbox::write_kubeconfig(scratch_, name, {{"token", identity.token}}, port, authority_);
}

}  // namespace plumb::sandbox
