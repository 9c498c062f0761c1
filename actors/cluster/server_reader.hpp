#pragma once

#include "actors/runtime/actor.hpp"

namespace plumb::actors {

msg::ServerReader spawn_server_reader(const Context& context, msg::ClusterIndex index);

}  // namespace plumb::actors
