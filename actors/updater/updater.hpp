#pragma once

#include "actors/leader/leader_context.hpp"
#include "messages/updater.hpp"

namespace plumb::actors {

msg::Updater spawn_updater(LeaderContextPtr leader);

}  // namespace plumb::actors
