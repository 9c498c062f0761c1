#pragma once

#include "actors/leader/leader_context.hpp"

namespace plumb::actors {

/// `leader` has the term's fence. The term itself fills in the status writer and the event
/// recorder.
msg::Term spawn_term(LeaderContext leader);

}  // namespace plumb::actors
