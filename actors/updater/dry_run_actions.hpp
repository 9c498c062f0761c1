#pragma once

#include "actors/telemetry/metrics.hpp"
#include "sizing/update/plan.hpp"

namespace plumb::actors {

/// The view as it would be had Plumb written its own recommendation.
sizing::VpaViewPtr as_assumed(sizing::VpaView view, Time now);

/// Logs and counts the plan's actions on pods that are not in `announced`. Gives the UIDs of all.
std::vector<Name> announce_dry_run(const kube::Vpa& vpa, const sizing::Plan& plan,
                                   const std::vector<Name>& announced, Metrics& metrics);

}  // namespace plumb::actors
