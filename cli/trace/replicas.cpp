#include "cli/trace/replicas.hpp"

#include "cli/common/component.hpp"
#include "kube/base/json.hpp"

namespace plumb::cli {
namespace {

struct DebugPort {
  kube::ObjectKey pod;
  std::uint16_t port = 0;
};

Result<std::vector<Component>> traceable_components(Api& api, const Name& ns) {
  std::vector<Component> found;
  const auto listed = api.list({&kube::kinds::deployment, ns}, [&](const kube::Json& item) {
    std::ranges::move(components_in(item), std::back_inserter(found));
  });
  if (!listed) {
    return fail("Plumb was not found: {}{}", listed.error().message,
                listed.error().missing && ns.empty() ? "; give --plumb-namespace" : "");
  }
  const auto is_closed = [](const Component& one) { return !one.options.tracing.debug_address; };
  if (const auto plumb = std::ranges::find_if(found, &Component::is_plumb);
      plumb != found.end() && std::ranges::all_of(found, is_closed)) {
    return fail(
        "{} has no debug port; set the chart's debug.enabled=true, or --debug-address=:8945",
        plumb->str());
  }
  std::erase_if(found, is_closed);
  if (found.empty()) {
    return fail(
        "no Deployment{} runs Plumb; if it runs in another way, give its --debug-address as "
        "--address",
        ns.empty() ? "" : fmt::format(" in the namespace {}", ns));
  }
  return found;
}

Result<std::vector<DebugPort>> debug_ports(Api& api, const Name& ns) {
  const auto components = traceable_components(api, ns);
  if (!components) return fail(components.error());
  std::vector<DebugPort> ports;
  for (const auto& component : *components) {
    const auto listed = api.list(
        {&kube::kinds::pod, component.ns(), "status.phase=Running", component.selector.str()},
        [&](const kube::Json& pod) {
          ports.push_back({{component.ns(), pod["metadata"]["name"].name()},
                           component.options.tracing.debug_address->port});
        });
    if (!listed) return fail("Plumb's pods were not found: {}", listed.error().message);
  }
  if (ports.empty()) return fail("{} has no running pod", components->front().str());
  return ports;
}

}  // namespace

Result<Replicas> Replicas::at(std::string_view addresses, Console& console) {
  Replicas replicas{console};
  for (const auto address : kube::split(addresses, ",")) {
    auto client = DebugClient::at(kube::trim(address));
    if (!client) return fail(client.error());
    replicas.clients_.push_back(std::move(*client));
  }
  if (replicas.clients_.empty()) return fail("it has no address");
  return replicas;
}

Result<Replicas> Replicas::find(Api& api, const Name& ns, const ClusterFlags& cluster,
                                Console& console) {
  console.progress("Looking for Plumb");
  const auto ports = debug_ports(api, ns);
  console.end_progress();
  if (!ports) return fail(ports.error());
  Replicas replicas{console};
  for (const auto& [pod, port] : *ports)
    replicas.forwards_.emplace_back(pod, port, cluster.kubectl_arguments());
  const bool are_together = std::ranges::all_of(
      *ports, [&](const DebugPort& one) { return one.pod.ns == ports->front().pod.ns; });
  auto forward = replicas.forwards_.begin();
  for (const auto& [pod, port] : *ports) {
    auto client = (forward++)->address().and_then([&](const std::string& address) {
      return DebugClient::at(address, are_together ? pod.name.str() : fmt::format("{}", pod));
    });
    if (client) {
      replicas.clients_.push_back(std::move(*client));
    } else {
      replicas.leave_out({fmt::format("the pod {}: {}", pod, client.error().message)});
    }
  }
  if (replicas.clients_.empty())
    return fail("no replica can be reached; you need the permission create on pods/portforward");
  return replicas;
}

Result<> Replicas::for_each(const std::function<Result<>(DebugClient&)>& ask) {
  for (auto client = clients_.begin(); client != clients_.end();) {
    auto answer = ask(*client);
    if (!answer && clients_.size() == 1) return answer;
    if (!answer) leave_out(answer.error());
    client = answer ? std::next(client) : clients_.erase(client);
  }
  return {};
}

void Replicas::leave_out(const Error& why) {
  console_->complain("a replica is left out: " + why.message);
  is_complete_ = false;
}

}  // namespace plumb::cli
