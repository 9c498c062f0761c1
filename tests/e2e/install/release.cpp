#include "tests/e2e/install/release.hpp"

#include <csignal>

#include "kube/api/dry_run_vpa.hpp"
#include "kube/api/keyring.hpp"
#include "kube/base/base64.hpp"
#include "kube/client/read_file.hpp"

namespace plumb::e2e {
namespace {

constexpr kube::Kind service_kind{"", "v1", "services", "Service"};
constexpr kube::Kind account_kind{"", "v1", "serviceaccounts", "ServiceAccount"};

constexpr std::string_view quick_flags = R"("recommender-interval": "1s",
    "leader-elect-retry-period": "500ms")";

/// All pods of a release share it, so the account's UID is enough to find their requests.
sandbox::Identity identity_of(const Scenario& it, const kube::ObjectKey& account) {
  const auto issued = it.admin().create(account_kind.path(account, "token"), Document::object());
  return {.token = issued["status"]["token"],
          .credential = it.admin().get(account_kind.path(account))["metadata"]["uid"]};
}

}  // namespace

ChartPod::ChartPod(sandbox::Launch launch, bool has_webhook)
    : probe_({.server = "http://" + port_.address()}),
      process_(on_loopback(std::move(launch), has_webhook)) {}

sandbox::Launch ChartPod::on_loopback(sandbox::Launch launch, bool has_webhook) const {
  launch.arguments.push_back("--address=" + port_.address());
  for (auto& argument : launch.arguments) {
    if (argument.starts_with("--debug-address="))
      argument = "--debug-address=" + debug_port_.address();
  }
  if (!has_webhook) return launch;
  launch.arguments.emplace_back("--webhook-bind-address=127.0.0.1");
  launch.arguments.push_back(fmt::format("--port={}", webhook_port_.number()));
  return launch;
}

std::vector<std::string> ChartPod::logged(std::string_view text) const {
  auto lines = process_.output();
  std::erase_if(lines,
                [&](const std::string& line) { return line.find(text) == std::string::npos; });
  return lines;
}

Release::Release(const Scenario& it, std::string_view values, const std::string& suffix)
    : it_(it),
      key_{Name{it.ns().str() + "-own" + suffix},
           Name{"plumb-" + it.ns().str().substr(0, it.ns().view().find('-')) + suffix}} {
  upgrade(values);
  identity_ =
      identity_of(it, {key_.ns, Name{pod_template()["spec"].value("serviceAccountName", "")}});
}

Release::~Release() {
  if (std::uncaught_exceptions() == 0) return;
  for (const auto& pod : pods_) fmt::print("A pod of {}:\n{}\n", key_, pod.process().last_words());
}

void Release::helm(std::vector<std::string> arguments) const {
  const auto& cluster = it_.cluster();
  arguments.push_back("--namespace=" + key_.ns.str());
  sandbox::run({.program = sandbox::find_program("helm"),
                .arguments = std::move(arguments),
                .environment = {{"KUBECONFIG", cluster.control_plane.admin_kubeconfig()},
                                {"HOME", cluster.scratch / "home"}},
                .output = cluster.scratch / (key_.name.str() + "-helm.log")});
}

void Release::upgrade(std::string_view values) {
  Document all{{"namespaces", Document::array({it_.ns().view()})},
               {"flags", members(quick_flags)},
               {"webhook", {{"port", service_.port().number()}}}};
  all.merge_patch(members(values));
  const auto file = it_.cluster().scratch.write(key_.name.str() + "-values.json", all.dump());
  const auto service = service_kind.path(key_);
  if (it_.admin().find(service)) it_.admin().remove(service);
  helm({"upgrade", "--install", "--create-namespace", key_.name.str(),
        sandbox::source_path("deploy/helm/plumb"), "--values", file});
  // The relay plays kube-proxy. The API server still checks the certificate for the Service's name.
  it_.admin().patch(service,
                    members(R"("spec": {"type": "ExternalName", "externalName": "localhost",
      "clusterIP": null, "clusterIPs": null, "ipFamilies": null, "ipFamilyPolicy": null})"));
}

void Release::uninstall() const { helm({"uninstall", key_.name.str()}); }

std::string Release::render(const std::string& file, const std::string& more_values) const {
  const auto& scratch = it_.cluster().scratch;
  const auto folder = scratch / (key_.name.str() + "-rendered");
  helm({"template", key_.name.str(), sandbox::source_path("deploy/helm/plumb"), "--values",
        scratch / (key_.name.str() + "-values.json"), "--set", more_values, "--output-dir",
        folder});
  return sandbox::must(kube::read_file(folder / "plumb/templates" / file));
}

Document Release::pod_template() const {
  return it_.admin().get(kinds::deployment.path(key_))["spec"]["template"];
}

sandbox::Launch Release::launch_for(const Document& container) const {
  const auto& cluster = it_.cluster();
  const auto name = fmt::format("{}-pod-{}", key_.name, started_);
  sandbox::Launch launch{.program = PLUMB_PROGRAM,
                         .arguments = container["args"].get<std::vector<std::string>>(),
                         .output = cluster.scratch / (name + ".log")};
  for (const auto& variable : container["env"]) {
    const bool is_namespace =
        field(variable, "/valueFrom/fieldRef/fieldPath") == "metadata.namespace";
    launch.environment[variable["name"]] =
        is_namespace ? key_.ns.str() : variable.at("value").get<std::string>();
  }
  launch.environment["KUBECONFIG"] =
      cluster.control_plane.write_kubeconfig(name, identity_, cluster.control_plane.port());
  return launch;
}

void Release::start(int count, const Adapt& adapt) {
  const Document container = pod_template()["spec"]["containers"][0];
  std::vector<const ChartPod*> starting;
  for (; std::ssize(starting) < count; ++started_) {
    auto launch = launch_for(container);
    if (adapt) adapt(launch, identity_.token);
    starting.push_back(
        &pods_.emplace_back(std::move(launch), field(container, "/ports/1/name") == "webhook"));
  }
  for (const auto* pod : starting) {
    wait_until("a pod of the chart is Ready", [&] {
      pod->process().expect_running();
      return pod->get(container["readinessProbe"]["httpGet"]["path"]).ok();
    });
    expect(pod->get(container["livenessProbe"]["httpGet"]["path"]).ok(), "the pod is not alive");
    service_.add_backend(pod->webhook_port().number());
  }
}

void Release::stop_oldest() {
  const auto& pod = pods_.front();
  pod.process().signal(SIGTERM);
  service_.remove_backend(pod.webhook_port().number());
  expect_equal("the exit status", pod.process().wait(), 0);
  pods_.pop_front();
}

const ChartPod& Release::leader() const {
  auto found = pods_.end();
  wait_until("a pod of the chart leads", [&] {
    found = std::ranges::find_if(pods_, [](const ChartPod& pod) {
      return pod.get("/metrics").body.find("\nplumb_leader 1") != std::string::npos;
    });
    return found != pods_.end();
  });
  return *found;
}

std::string Release::registration_path() const {
  return kinds::webhook_configuration.path({.name = key_.name});
}

std::string Release::secret_path() const {
  return kinds::secret.path({key_.ns, Name{key_.name.str() + "-certificates"}});
}

std::string Release::bundle() const {
  const auto encoded =
      field(it_.admin().get(registration_path()), "/webhooks/0/clientConfig/caBundle");
  return encoded.is_null() ? "" : sandbox::must(kube::decode_base64(encoded.get<std::string>()));
}

bool Release::is_reached() const {
  const auto created = it_.admin().send({.method = kube::Method::post,
                                         .path = kinds::vpa.path(it_.ns()) + "?dryRun=All",
                                         .body = kube::encode_dry_run_vpa(it_.ns())});
  return kube::dry_run_vpa_was_mutated(created.body);
}

void Release::await_reached() const {
  wait_until("the API server reaches the chart's webhook", [this] { return is_reached(); });
}

std::vector<AuditEntry> Release::requests(const sandbox::AuditLog::Filter& wanted) const {
  return it_.cluster().control_plane.audit().entries([&](const AuditEntry& entry) {
    return entry.credential == identity_.credential && wanted(entry);
  });
}

void Release::expect_enough_rights() const {
  for (const auto& entry : requests([](const AuditEntry& one) { return one.status == 403; })) {
    throw Failure("the chart does not let Plumb {} {}", entry.verb, entry.resource);
  }
  for (const auto& pod : pods_)
    expect_equal("features that are off", pod.logged("feature_off"), Document::array());
}

bool Release::may(std::string_view attributes) const {
  const Document spec{{"user", fmt::format("system:serviceaccount:{}:{}", key_.ns, key_.name)},
                      {"resourceAttributes", members(attributes)}};
  return it_.admin().create("/apis/authorization.k8s.io/v1/subjectaccessreviews",
                            {{"spec", spec}})["status"]["allowed"];
}

Document pod_to_be_sized(const Scenario& it) {
  const Workload workload{.kind = &kinds::replica_set, .name = "sized", .replicas = 0};
  const auto owner = it.create(*workload.kind, workload_object(workload));
  it.autoscale(workload, {.mode = "Initial", .recommender = "nobody"}, {{"123m"}});
  return pod_object(workload, owner);
}

bool has_its_size(const Document& pod) {
  return field(pod, "/spec/containers/0/resources/requests/cpu") == "123m";
}

}  // namespace plumb::e2e
