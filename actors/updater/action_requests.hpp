#pragma once

#include <functional>
#include <vector>

#include "kube/client/request.hpp"
#include "sizing/update/plan.hpp"

// How an action is put to the API server, and what its answer means.
namespace plumb::actors {

/// Sends a request as the actor, which the continuation then runs as.
using Caller = std::function<void(kube::Request, std::function<void(kube::Response)>)>;

/// Takes the requests that the action needs, one after the other. `doubts_selector` is as in
/// `EvictionsGranted`.
void carry_out(const sizing::Action& action, bool doubts_selector, const Caller& call,
               const std::function<void(const sizing::Outcome&)>& done);

kube::Lane lane_for(const sizing::Action& action);

}  // namespace plumb::actors
