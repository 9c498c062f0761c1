#pragma once

#include "actors/runtime/actor.hpp"
#include "messages/leadership.hpp"
#include "sizing/update/plan.hpp"

// What stands in for the writers in a dry run.
namespace plumb::actors {

/// Compares each recommendation with the one in the status, and lets the updater plan on ours.
msg::StatusWriter spawn_status_comparer(const Context& context, msg::ClusterIndex index);

/// Logs events instead of recording them.
msg::EventRecorder spawn_event_logger(const Context& context);

/// The view as it would be had Plumb written its own recommendation.
sizing::VpaViewPtr as_assumed(sizing::VpaView view);

/// Logs and counts the plan's actions on pods that are not in `announced`. Gives the UIDs of all.
std::vector<Name> announce_dry_run(const kube::Vpa& vpa, const sizing::Plan& plan,
                                   const std::vector<Name>& announced, Metrics& metrics);

}  // namespace plumb::actors
