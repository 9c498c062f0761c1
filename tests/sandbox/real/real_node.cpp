#include "tests/sandbox/real/real_node.hpp"

#include <algorithm>

#include "kube/base/scanner.hpp"
#include "tests/load/paths.hpp"
#include "tests/sandbox/real/guest_root.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

bool takes_pods(const Document& node) {
  const auto is_ready = [](const Document& condition) {
    return condition["type"] == "Ready" && condition["status"] == "True";
  };
  return field(node, "/spec/taints").empty() &&
         std::ranges::any_of(field(node, "/status/conditions"), is_ready);
}

/// The runtime's ID of the latest run that the kubelet has reported.
std::optional<std::string> container_id(const Document& pod, const Name& container) {
  for (const auto* list : {"/status/containerStatuses", "/status/initContainerStatuses"}) {
    for (const auto& status : field(pod, list)) {
      if (status["name"] != container.view() || !status.contains("containerID")) continue;
      const std::string url = status["containerID"];
      return url.substr(url.rfind('/') + 1);
    }
  }
  return std::nullopt;
}

/// Reads `QUOTA PERIOD BYTES`, where the quota and the bytes may be `max`.
Cgroup parse_limits(std::string_view text) {
  const auto words = kube::split(kube::trim(text), " ");
  const auto number = [&](std::size_t at) {
    return kube::parse_integer<std::int64_t>(words.at(at));
  };
  Cgroup cgroup;
  if (const auto quota = number(0)) cgroup.limits.cpu = Amount{*quota * 1000 / number(1).value()};
  if (const auto bytes = number(2)) cgroup.limits.memory = Amount{*bytes};
  return cgroup;
}

}  // namespace

RealNode::RealNode(const Scratch& scratch, const ControlPlane& control_plane,
                   const std::vector<Image>& images)
    : client_(control_plane.admin()),
      guest_(scratch, GuestRoot{control_plane.authority(), images}.folder(), control_plane.port()),
      usage_(control_plane.admin_endpoint(kubelet_port_)) {
  // The node's status gives one port, so it is the same inside and out.
  guest_.forward(kubelet_port_, fmt::format(":{}", kubelet_port_.number()));
  guest_.shell(
      fmt::format("mkdir {} && start_node --port={}", load::apps_folder, kubelet_port_.number()));
  await_ready();
}

void RealNode::await_ready() const {
  const auto path = fmt::format("/api/v1/nodes/{}", real_node_name);
  wait_until(
      "the real node takes pods",
      [&] {
        expect_running();
        const auto node = client_.find(path);
        return node && takes_pods(*node);
      },
      5min);
}

void RealNode::set_usage(const kube::ObjectKey& app, std::string_view usage) {
  must(parse_usage(usage));
  guest_.shell(fmt::format("echo '{0}' > {1}/.new && mv {1}/.new '{1}/{2}.{3}'", usage,
                           load::apps_folder, app.ns, app.name));
}

std::optional<UsageReading> RealNode::read_usage(const PodPtr& pod) const {
  return pod->has_finished() ? std::nullopt : usage_.read(pod->meta.key);
}

std::optional<Cgroup> RealNode::cgroup(const Pod& pod, const Name& container) const {
  auto command = fmt::format("print_limits {}", pod.meta.uid);
  if (!container.empty()) {
    const auto stored = client_.find(kube::kinds::pod.path(pod.meta.key));
    const auto id = container_id(stored.value_or(Document()), container);
    if (!id) return std::nullopt;
    command += " " + *id;
  }
  const auto limits = guest_.shell(command);
  return limits.empty() ? std::nullopt : std::optional{parse_limits(limits)};
}

}  // namespace plumb::sandbox
