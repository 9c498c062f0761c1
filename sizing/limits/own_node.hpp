#pragma once

#include <span>
#include <string>

#include "kube/api/pod_patch.hpp"

namespace plumb::sizing {

/// The one node on which a DaemonSet's pod can run, and what other DaemonSets leave of it. One
/// recommendation serves all of a DaemonSet's pods, so it may be too much for some nodes.
struct OwnNode {
  Name name;
  PerResource<Amount> room;
};

struct NodeShortage {
  Name node;
  Resource resource = Resource::cpu;
  Amount room;
};

/// Set if `changes` make the pod ask for more than it did, and more than its node has room for.
std::optional<NodeShortage> find_shortage(const kube::Pod& pod,
                                          std::span<const kube::ContainerChange> changes,
                                          const std::optional<OwnNode>& node);

/// `the node n1 has room for 3Gi of memory beside other DaemonSets, which is less than the new
/// size`
std::string describe(const NodeShortage& shortage);

inline constexpr std::string_view shortage_remedy =
    "lower maxAllowed, or give each size of node a DaemonSet of its own";

}  // namespace plumb::sizing
