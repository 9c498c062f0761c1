#pragma once

#include "actors/leader/leader_context.hpp"

namespace plumb::actors {

/// `leader` must have the term's fence. The term adds the status writer and the event recorder.
msg::Term spawn_term(LeaderContext leader);

}  // namespace plumb::actors
