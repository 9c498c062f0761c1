#pragma once

#include "actors/runtime/actor.hpp"

namespace plumb::actors {

struct Watch {
  kube::Source source;
  /// If set, Plumb starts without this watch if it is forbidden, and says once what it loses.
  std::string_view loss_if_forbidden;

  bool is_optional() const { return !loss_if_forbidden.empty(); }
};

/// `index` is told whether the watch works, unless it is one that never lists.
msg::Watcher spawn_watcher(const Context& context, Watch watch, msg::Cache cache,
                           msg::ClusterIndex index);

}  // namespace plumb::actors
