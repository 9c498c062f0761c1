#pragma once

#include <vector>

#include "kube/api/event.hpp"
#include "sizing/pod/previous_size.hpp"
#include "sizing/update/action.hpp"

// The updater's log lines and events. Each `announce` logs, and returns the events to record.
namespace plumb::actors {

/// For an action that has been accepted.
std::vector<kube::Event> announce_action(const kube::Vpa& vpa, const sizing::Action& action);

kube::Event announce_hold(const kube::Vpa& vpa, const sizing::Hold& hold, sizing::SizedBy sized_by);
kube::Event announce_previous_size(const kube::Vpa& vpa, const sizing::PreviousSizeRecord& record,
                                   sizing::SizedBy sized_by);
kube::Event announce_backoff(const kube::Vpa& vpa, Time until);
kube::Event announce_revert(const kube::Vpa& vpa, Time until);

/// `app: cpu 100m -> 587m, memory 50Mi -> 250Mi`
std::string describe_changes(const sizing::Action& action);

}  // namespace plumb::actors
