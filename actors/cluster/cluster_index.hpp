#pragma once

#include "actors/cluster/shared_inventory.hpp"
#include "actors/runtime/actor.hpp"

namespace plumb::actors {

/// It is synced once each of `awaited` has been listed and the server has been read. `scales` may
/// be null.
msg::ClusterIndex spawn_cluster_index(const Context& context,
                                      std::shared_ptr<SharedInventory> inventory,
                                      std::vector<const kube::Kind*> awaited,
                                      msg::ScaleReader scales);

}  // namespace plumb::actors
