#pragma once

#include "actors/runtime/actor.hpp"

namespace plumb::actors {

msg::CustomOwnerReader spawn_custom_owner_reader(const Context& context, Duration interval);

}  // namespace plumb::actors
