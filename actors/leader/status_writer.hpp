#pragma once

#include "actors/runtime/actor.hpp"
#include "messages/leadership.hpp"

namespace plumb::actors {

msg::StatusWriter spawn_status_writer(const Context& context, std::size_t writes_in_flight);

}  // namespace plumb::actors
