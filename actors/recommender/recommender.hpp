#pragma once

#include "actors/leader/leader_context.hpp"
#include "messages/recommender.hpp"

namespace plumb::actors {

msg::Recommender spawn_recommender(LeaderContextPtr leader);

}  // namespace plumb::actors
