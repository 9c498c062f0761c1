#pragma once

#include "actors/runtime/actor.hpp"
#include "config/kind_table.hpp"

namespace plumb::actors {

/// `index` is told whether the watch works, unless it is one that never lists.
msg::Watcher spawn_watcher(const Context& context, Watch watch, msg::Cache cache,
                           msg::ClusterIndex index);

}  // namespace plumb::actors
