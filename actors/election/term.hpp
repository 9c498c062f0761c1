#pragma once

#include "actors/runtime/actor.hpp"
#include "actors/settings.hpp"
#include "messages/leadership.hpp"

namespace plumb::actors {

/// `context` has the term's fence. `settings` must outlive the actor system.
msg::Term spawn_term(const Context& context, const Settings& settings, msg::ClusterIndex index,
                     msg::Gateway prometheus);

}  // namespace plumb::actors
