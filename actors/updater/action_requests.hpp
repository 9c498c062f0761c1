#pragma once

#include <functional>
#include <vector>

#include "kube/client/request.hpp"
#include "sizing/update/plan.hpp"

// How an action is put to the API server, and what its answer means.
namespace plumb::actors {

/// Sends a request as the actor, which the continuation then runs as.
using Caller = std::function<void(kube::Request, std::function<void(kube::Response)>)>;

/// Takes the requests that the action needs, one after the other.
void carry_out(const sizing::Action& action, const Caller& call,
               std::function<void(const sizing::Outcome&)> done);

/// Asks the API server whether the cached VPA still has the stored spec and targets. The watches of
/// pods and VPAs lag independently, so a pod can seem too large only because the VPA is behind.
void confirm_targets(const kube::VpaPtr& cached, const Caller& call,
                     std::function<void(bool)> done);

/// Asks the API server about the pods that the plan counts as available, since the cache may not
/// yet show what an earlier leader did to them. `done` gets those of which the server has a later
/// version, or nothing if it did not answer.
void confirm_pods(const sizing::VpaView& view, const sizing::Plan& plan, const Caller& call,
                  std::function<void(std::optional<std::vector<kube::PodPtr>>)> done);

}  // namespace plumb::actors
