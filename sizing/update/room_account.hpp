#pragma once

#include "sizing/inventory/node_load.hpp"

namespace plumb::sizing {

/// The room on nodes for the replacements of one owner's pods, less what one plan has given away.
class RoomAccount {
 public:
  explicit RoomAccount(FreeRoom free) : free_(std::move(free)) {}

  /// Whether some node has room for `size` once `leaving` has gone. With `leaving` null, for a pod
  /// that replaces none.
  bool has_room(const kube::Pod* leaving, const PerResource<Amount>& size) const {
    return node_for(leaving, size).has_value();
  }

  /// Gives that room away, if there is any.
  void charge(const kube::Pod* leaving, const PerResource<Amount>& size);

 private:
  std::optional<Name> node_for(const kube::Pod* leaving, const PerResource<Amount>& size) const;

  FreeRoom free_;
};

}  // namespace plumb::sizing
