#pragma once

#include <vector>

#include "kube/api/event.hpp"
#include "kube/client/request.hpp"
#include "sizing/update/action.hpp"

// How an action is put to the API server, what its answer means, and what people are told.
namespace plumb::actors {

/// The eviction or the resize.
kube::Request request_for(const sizing::Action& action);

/// What follows an accepted resize.
kube::Request annotation_request_for(const sizing::Action& action);

sizing::Outcome outcome_of(const sizing::Action& action, const kube::Response& response);

/// For an action that has been accepted.
std::vector<kube::Event> events_for(const sizing::Action& action, const kube::Vpa& vpa);

kube::Event updater_event(const kube::Vpa& vpa, std::string_view reason, std::string message,
                          bool is_warning);

/// `app: cpu 100m -> 587m, memory 50Mi -> 250Mi`
std::string describe_changes(const sizing::Action& action);

}  // namespace plumb::actors
