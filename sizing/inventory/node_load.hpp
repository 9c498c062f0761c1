#pragma once

#include <span>
#include <unordered_map>

#include "kube/api/node.hpp"
#include "kube/api/pod_patch.hpp"

namespace plumb::sizing {

/// Asks where new pods of one owner could go.
struct RoomQuery {
  /// A pod with the same scheduling constraints as the new pods.
  const kube::Pod& like;
  PerResource<Amount> size;
  /// The owner's pods.
  std::span<const kube::PodPtr> pods;
};

/// By node, what no pod requests. It is negative on a node that is overcommitted.
using FreeRoom = std::unordered_map<Name, PerResource<Amount>>;

/// What the live pods request on each node. Pods that Plumb cannot see are missing, so a node may
/// have less room than this says, but not more.
class NodeLoad {
 public:
  /// `old` is null for a new pod, and `fresh` is null for a deleted one.
  void replace(const kube::Pod* old, const kube::Pod* fresh);

  /// For a pod in an ignored namespace. The inventory does not store its old version.
  void set_ignored(const kube::ObjectKey& key, const kube::Pod* pod);

  /// Considers only nodes that such a pod may use. Returns those that the owner's pods are on, and
  /// up to one more for each pod that has room for `size`. Nothing if no node reports its size.
  std::optional<FreeRoom> free_room(const RoomQuery& query,
                                    const std::unordered_map<Name, kube::NodePtr>& nodes) const;

 private:
  struct Claim {
    /// Empty if the pod takes no room.
    Name node;
    PerResource<Amount> requests;
  };

  static Claim claim_of(const kube::Pod* pod);
  void add(const Claim& claim, int sign);
  PerResource<Amount> free_on(const kube::Node& node) const;

  /// By node.
  std::unordered_map<Name, PerResource<Amount>> requested_;
  std::unordered_map<kube::ObjectKey, Claim> ignored_;
};

/// What the scheduler counts for the pod, with `changes` made. Sums of these cannot overflow.
PerResource<Amount> requests_of(const kube::Pod& pod,
                                std::span<const kube::ContainerChange> changes = {});

/// A resource that is not requested needs no room.
inline bool fits(const PerResource<Amount>& size, const PerResource<Amount>& room) {
  return size.cpu <= std::max(room.cpu, Amount{}) && size.memory <= std::max(room.memory, Amount{});
}

inline bool has_reported(const PerResource<Amount>& allocatable) {
  return allocatable.cpu > Amount{} && allocatable.memory > Amount{};
}

}  // namespace plumb::sizing
