#pragma once

#include "actors/cluster/shared_inventory.hpp"
#include "actors/runtime/actor.hpp"
#include "config/settings.hpp"
#include "messages/leadership.hpp"

namespace plumb::actors {

/// What the actors of one term share. Its API is behind the term's fence.
struct LeaderContext {
  Context base;
  const Settings& settings;
  msg::ClusterIndex index;
  msg::StatusWriter status;
  msg::EventRecorder events;
  /// Null unless history comes from Prometheus.
  msg::Gateway prometheus;
  std::shared_ptr<SharedInventory> inventory;
  /// The latest that an earlier leader can have acted. Nothing if there was none.
  std::optional<Uptime> earlier_term_ended;
};

using LeaderContextPtr = std::shared_ptr<const LeaderContext>;

/// Throws if the settings allow that and the VPA asks for it, to show that the fault stays small.
void inject_fault(const sizing::VpaView& view, sizing::Author role);

}  // namespace plumb::actors
