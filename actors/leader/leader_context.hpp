#pragma once

#include "actors/cluster/shared_inventory.hpp"
#include "actors/leader/shared_use.hpp"
#include "actors/runtime/actor.hpp"
#include "config/settings.hpp"
#include "messages/leadership.hpp"

namespace plumb::actors {

/// What the actors of one term share. Their API requests stop when the term's fence closes.
struct LeaderContext {
  Context base;
  const Settings& settings;
  msg::ClusterIndex index;
  msg::StatusWriter status;
  msg::EventRecorder events;
  /// Null unless history comes from Prometheus.
  msg::Gateway prometheus;
  std::shared_ptr<SharedInventory> inventory;
  /// The latest time at which an earlier leader can have acted. Nothing if there was none.
  std::optional<Uptime> earlier_term_ended;
  std::shared_ptr<SharedUse> recent_use = std::make_shared<SharedUse>();
};

using LeaderContextPtr = std::shared_ptr<const LeaderContext>;

/// Keeps the event as a decision, and gives the message that records it.
msg::Record decided(kube::Event event);

/// For tests of fault isolation. Throws if the settings allow it and the VPA's annotation asks.
void inject_fault(const sizing::VpaView& view, sizing::Author role);

}  // namespace plumb::actors
