#include "sizing/limits/own_node.hpp"

#include "kube/base/readable.hpp"
#include "sizing/limits/violation.hpp"

namespace plumb::sizing {

std::optional<NodeShortage> find_shortage(const kube::Pod& pod,
                                          std::span<const kube::ContainerChange> changes,
                                          const std::optional<OwnNode>& node) {
  if (!node) return std::nullopt;
  for (const auto resource : all_resources) {
    const auto wanted = pod_total(pod, changes, resource, Side::request);
    if (wanted > node->room[resource] && wanted > pod_total(pod, {}, resource, Side::request))
      return NodeShortage{node->name, resource, node->room[resource]};
  }
  return std::nullopt;
}

std::string describe(const NodeShortage& shortage) {
  return fmt::format(
      "the node {} has room for {} of {} beside other DaemonSets, which is less than the new size",
      shortage.node, kube::readable(shortage.resource, shortage.room), name_of(shortage.resource));
}

}  // namespace plumb::sizing
