#pragma once

#include "actors/runtime/actor.hpp"
#include "messages/leadership.hpp"

// What stands in for the writers in a dry run.
namespace plumb::actors {

/// Compares each recommendation with the one in the status, and lets the updater plan on ours.
msg::StatusWriter spawn_status_comparer(const Context& context, msg::ClusterIndex index);

/// Logs events instead of recording them.
msg::EventRecorder spawn_event_logger(const Context& context);

}  // namespace plumb::actors
