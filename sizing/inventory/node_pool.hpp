#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "kube/api/checkpoint.hpp"
#include "kube/api/node.hpp"
#include "kube/api/pod.hpp"
#include "sizing/limits/own_node.hpp"

namespace plumb::sizing {

using NodeRooms = std::vector<kube::NodeRoom>;

/// How much room the nodes have for a pod, once DaemonSets have taken theirs.
class NodePool {
 public:
  /// A null node has been deleted.
  void set(const Name& name, const kube::NodePtr& node);

  /// Pods that no DaemonSet owns are ignored.
  void link(const kube::PodPtr& pod);
  void unlink(const kube::PodPtr& pod);

  /// The largest nodes on which the pod could run, as in `keep_largest`. The result is cached until
  /// `refresh`, so workloads with the same placement share one scan of the nodes.
  std::shared_ptr<const NodeRooms> rooms_for(const kube::Pod& pod) const;

  /// The same for a DaemonSet's own pods, on the nodes that they are on.
  std::shared_ptr<const NodeRooms> rooms_beside(std::span<const kube::PodPtr> daemons) const;

  /// Adds the nodes that these pods run on, whatever their taints and labels now say, unless one
  /// of the `known` has as much room.
  void add_rooms_in_use(std::span<const kube::PodPtr> pods, const NodeRooms& known,
                        NodeRooms& in_use) const;

  /// Nothing unless the pod is a DaemonSet's, and its node is known.
  std::optional<OwnNode> own_node_of(const kube::Pod& pod) const;

  /// Updates the cached results, and returns whether any changed. It clears the cache if there are
  /// more than `most_kept`.
  bool refresh(std::size_t most_kept);

  const std::unordered_map<Name, kube::NodePtr>& nodes() const { return nodes_; }

  bool has_karpenter_nodes() const { return karpenter_nodes_ > 0; }

 private:
  /// The DaemonSet pods of one node.
  struct Daemons {
    std::vector<kube::PodPtr> pods;
    PerResource<Amount> requested;
  };

  NodeRooms measure(const Name& placement) const;
  /// With a `daemon`, the pods of its own DaemonSet take no room.
  kube::NodeRoom room_on(const kube::Node& node, const kube::Pod* daemon) const;

  std::unordered_map<Name, kube::NodePtr> nodes_;
  /// By node.
  std::unordered_map<Name, Daemons> daemons_;
  /// By placement.
  mutable std::unordered_map<Name, std::shared_ptr<const NodeRooms>> answers_;
  std::int64_t karpenter_nodes_ = 0;
  bool has_changed_ = false;
};

bool is_daemon(const kube::Pod& pod);

/// Drops each entry for which another has at least as much free CPU and as much free memory.
void keep_largest(NodeRooms& rooms);

}  // namespace plumb::sizing
