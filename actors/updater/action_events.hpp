#pragma once

#include <vector>

#include "kube/api/event.hpp"
#include "sizing/update/action.hpp"

// What people are told of the updater's work.
namespace plumb::actors {

/// For an action that has been accepted.
std::vector<kube::Event> events_for(const sizing::Action& action, const kube::Vpa& vpa);

kube::Event updater_event(const kube::Vpa& vpa, std::string_view reason, std::string message,
                          bool is_warning);

/// `app: cpu 100m -> 587m, memory 50Mi -> 250Mi`
std::string describe_changes(const sizing::Action& action);

}  // namespace plumb::actors
