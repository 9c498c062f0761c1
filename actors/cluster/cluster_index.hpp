#pragma once

#include "actors/cluster/shared_inventory.hpp"
#include "actors/cluster/watcher.hpp"

namespace plumb::actors {

/// The caches have synced once every watch that lists has finished its first list.
msg::ClusterIndex spawn_cluster_index(const Context& context,
                                      std::shared_ptr<SharedInventory> inventory,
                                      std::vector<Watch> watches, msg::CustomOwnerReader owners);

}  // namespace plumb::actors
