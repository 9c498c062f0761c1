#pragma once

#include <functional>
#include <vector>

#include "kube/client/request.hpp"
#include "sizing/update/plan.hpp"

// The API requests for an action, and the meaning of their answers.
namespace plumb::actors {

/// Sends a request as the actor, which the continuation then runs as.
using Caller = std::function<void(kube::Request, std::function<void(kube::Response)>)>;

/// Sends the requests that the action needs, one after the other. `checks_selector` is as in
/// `EvictionsGranted`.
void carry_out(const sizing::Action& action, bool checks_selector, const Caller& call,
               const std::function<void(const sizing::Outcome&)>& done);

kube::Lane lane_for(const sizing::Action& action);

}  // namespace plumb::actors
