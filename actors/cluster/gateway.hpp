#pragma once

#include "actors/runtime/actor.hpp"
#include "config/settings.hpp"
#include "kube/client/transport.hpp"

namespace plumb::actors {

/// `transport` must outlive the actor.
msg::Gateway spawn_gateway(const Context& context, kube::Transport& transport,
                           const ApiSettings& settings);

}  // namespace plumb::actors
