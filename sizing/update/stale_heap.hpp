#pragma once

#include "sizing/update/hold.hpp"
#include "sizing/update/pod_sizer.hpp"

namespace plumb::sizing {

/// Set if a proportional rule has moved a container's memory limit by a stride since its process
/// took its heap from that limit. Only a new process reads the limit again.
std::optional<holds::AwaitingRestart> find_stale_heap(const kube::Pod& pod, const VpaView& view,
                                                      const PodSizer& sizer);

/// Whether the VPA's `evictionRequirements` allow the change that the process would see.
bool meets_requirements(const holds::AwaitingRestart& stale, const kube::VpaSpec& spec);

}  // namespace plumb::sizing
