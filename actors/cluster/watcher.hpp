#pragma once

#include "actors/runtime/actor.hpp"

namespace plumb::actors {

struct Watch {
  kube::Source source;
  /// If set, Plumb works without this watch, and says once what it loses if it is forbidden.
  std::string_view loss_if_forbidden;
};

msg::Watcher spawn_watcher(const Context& context, Watch watch, msg::Cache cache);

}  // namespace plumb::actors
