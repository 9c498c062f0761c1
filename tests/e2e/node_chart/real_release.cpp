#include "tests/e2e/node_chart/real_release.hpp"

#include "tests/e2e/node/steps.hpp"

namespace plumb::e2e {
namespace {

constexpr std::size_t replicas_of_chart = 3;

std::string values_for_real_node(std::string_view flags) {
  // The guest has no kube-proxy, and so no way to the Service `kubernetes`.
  return fmt::format(R"("image": {{"tag": "test"}}, "flags": {{{}}}, "env": [
      {{"name": "KUBERNETES_SERVICE_HOST", "value": "{}"}}])",
                     flags, sandbox::api_address_in_guest);
}

}  // namespace

sandbox::Image plumb_image() {
  const auto make_root = [](const sandbox::Path& root) {
    sandbox::run({.program = sandbox::source_path("scripts/image-root"),
                  .arguments = {PLUMB_PROGRAM, root},
                  .output = root.string() + ".log"});
  };
  return {.name = "plumb:test",
          .make_root = make_root,
          .config = members(R"("User": "65534:65534", "Entrypoint": ["/plumb"], "Cmd": ["run"])")};
}

RealRelease::RealRelease(const Scenario& it, std::string_view flags)
    : it_(it),
      guest_(dynamic_cast<const sandbox::RealNode&>(*it.cluster().nodes).guest()),
      release_(it, values_for_real_node(flags)) {}

RealRelease::~RealRelease() {
  if (std::uncaught_exceptions() == 0) return;
  for (const auto& pod : it_.cluster().pods.in(release_.key().ns)) {
    const auto log = it_.admin().send({.path = kinds::pod.path(pod->meta.key, "log?tailLines=15")});
    fmt::print("The pod {}:\n{}\n", pod->meta.key, log.body);
  }
}

std::size_t RealRelease::route_to_ready_pods() {
  auto& service = release_.service();
  for (const auto& [address, port] : ports_by_pod_address_) service.remove_backend(port.number());
  std::size_t routed = 0;
  for (const auto& pod : it_.cluster().pods.in(release_.key().ns)) {
    if (!pod->is_ready()) continue;
    const auto stored = it_.admin().find(kinds::pod.path(pod->meta.key));
    if (!stored) continue;
    const std::string address = field(*stored, "/status/podIP");
    const auto [entry, is_new] = ports_by_pod_address_.try_emplace(address);
    if (is_new) {
      guest_.forward(entry->second, fmt::format("{}:{}", address, service.port().number()));
    }
    service.add_backend(entry->second.number());
    ++routed;
  }
  return routed;
}

void RealRelease::await_available() {
  wait_until(
      "every pod of the chart is Ready", [&] { return route_to_ready_pods() == replicas_of_chart; },
      node_patience);
  // A connection to a pod that has gone would stay open, and never be answered.
  release_.service().drop_connections();
  release_.await_reached();
}

std::string RealRelease::await_leader(const std::string& former) const {
  std::string holder;
  wait_until("another pod holds the Lease", [&] {
    const auto lease = it_.admin().find(kinds::lease.path(release_.key()));
    holder = lease ? lease->at("spec").value("holderIdentity", "") : "";
    return !holder.empty() && holder != former;
  });
  return holder;
}

kube::ObjectKey RealRelease::pod_of(const std::string& holder) const {
  for (const auto& pod : it_.cluster().pods.in(release_.key().ns)) {
    if (holder.starts_with(pod->meta.key.name.view())) return pod->meta.key;
  }
  throw Failure("the Lease is held by {}, which is no pod of the chart", holder);
}

void RealRelease::crash(const kube::ObjectKey& pod) const {
  const std::string url =
      field(it_.admin().get(kinds::pod.path(pod)), "/status/containerStatuses/0/containerID");
  guest_.shell("ctr --namespace k8s.io tasks kill --signal SIGKILL " +
               url.substr(url.rfind('/') + 1));
}

}  // namespace plumb::e2e
