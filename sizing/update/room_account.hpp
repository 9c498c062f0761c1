#pragma once

#include <unordered_set>

#include "sizing/inventory/node_load.hpp"

namespace plumb::sizing {

/// The room on nodes for the replacements of one owner's pods, less what one plan has reserved.
class RoomAccount {
 public:
  explicit RoomAccount(FreeRoom free) : free_(std::move(free)) {}

  /// From now on a node that has one of the owner's `pods` takes no other.
  void allow_one_per_node(std::span<const kube::PodPtr> pods);

  /// For a node that one of the owner's pods is on: whether it would take a new one, room aside.
  bool accepts_pods_on(const Name& node) const { return free_.contains(node); }

  /// Whether some node has room for `size` once `leaving` has gone. With `leaving` null, for a pod
  /// that replaces none.
  bool has_room(const kube::Pod* leaving, const PerResource<Amount>& size) const {
    return node_for(leaving, size).has_value();
  }

  bool has_room_elsewhere(const kube::Pod& leaving, const PerResource<Amount>& size) const {
    return other_node_for(&leaving, size).has_value();
  }

  /// Whether a pod of that size, which has found no node, could take the place of `leaving`.
  bool would_free_room_for(const kube::Pod& leaving, const PerResource<Amount>& size) const;

  /// Reserves that room, if there is any.
  void charge(const kube::Pod* leaving, const PerResource<Amount>& size);

 private:
  std::optional<Name> node_for(const kube::Pod* leaving, const PerResource<Amount>& size) const;
  std::optional<Name> other_node_for(const kube::Pod* leaving,
                                     const PerResource<Amount>& size) const;

  FreeRoom free_;
  /// Set if a node takes only one pod.
  std::optional<std::unordered_set<Name>> occupied_;
};

}  // namespace plumb::sizing
