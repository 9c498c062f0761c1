#pragma once

#include "actors/cluster/shared_inventory.hpp"
#include "actors/cluster/watcher.hpp"

namespace plumb::actors {

/// The caches are whole once each of `watches` that lists has done so.
msg::ClusterIndex spawn_cluster_index(const Context& context,
                                      std::shared_ptr<SharedInventory> inventory,
                                      std::vector<Watch> watches, msg::CustomOwnerReader owners);

}  // namespace plumb::actors
