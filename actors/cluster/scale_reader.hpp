#pragma once

#include "actors/runtime/actor.hpp"

namespace plumb::actors {

msg::ScaleReader spawn_scale_reader(const Context& context, Duration interval);

}  // namespace plumb::actors
