#pragma once

#include "actors/runtime/actor.hpp"
#include "messages/leadership.hpp"

// A dry run uses these actors instead of the status writer and the event recorder.
namespace plumb::actors {

/// Logs where Plumb's recommendation differs from the status, and passes Plumb's to the updater.
msg::StatusWriter spawn_status_comparer(const Context& context, msg::ClusterIndex index);

/// Logs events instead of recording them.
msg::EventRecorder spawn_event_logger(const Context& context);

}  // namespace plumb::actors
