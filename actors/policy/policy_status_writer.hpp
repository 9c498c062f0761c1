#pragma once

#include "actors/runtime/actor.hpp"
#include "config/settings.hpp"
#include "messages/leadership.hpp"

namespace plumb::actors {

msg::PolicyStatusWriter spawn_policy_status_writer(const Context& context,
                                                   const Settings& settings);

}  // namespace plumb::actors
