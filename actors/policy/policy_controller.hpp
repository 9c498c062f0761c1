#pragma once

#include "actors/leader/leader_context.hpp"

namespace plumb::actors {

msg::PolicyController spawn_policy_controller(const LeaderContext& leader);

}  // namespace plumb::actors
