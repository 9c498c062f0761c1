#pragma once

#include "actors/runtime/actor.hpp"
#include "messages/leadership.hpp"

namespace plumb::actors {

msg::EventRecorder spawn_event_recorder(const Context& context);

}  // namespace plumb::actors
