#pragma once

#include "actors/runtime/actor.hpp"
#include "config/kind_table.hpp"

namespace plumb::actors {

/// Sends the objects to `cache`. A watcher that lists also tells `index` when it fails or recovers.
msg::Watcher spawn_watcher(const Context& context, Watch watch, msg::Cache cache,
                           msg::ClusterIndex index);

}  // namespace plumb::actors
