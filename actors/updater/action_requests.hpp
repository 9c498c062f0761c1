#pragma once

#include <functional>
#include <vector>

#include "actors/updater/annotation_access.hpp"
#include "kube/client/request.hpp"
#include "sizing/update/plan.hpp"

// The API requests for an action, and the meaning of their answers.
namespace plumb::actors {

/// Sends a request as the actor, which the continuation then runs as.
using Caller = std::function<void(kube::Request, std::function<void(kube::Response)>)>;

struct RequestOptions {
  /// As in `EvictionsGranted`.
  bool checks_selector = false;
  /// As in `Settings`.
  Name own_webhook;
  std::shared_ptr<AnnotationAccess> annotation_access;
};

/// Sends the requests that the action needs, one after the other.
void carry_out(const sizing::Action& action, const RequestOptions& options, const Caller& call,
               const std::function<void(const sizing::Outcome&)>& done);

kube::Lane lane_for(const sizing::Action& action);

}  // namespace plumb::actors
