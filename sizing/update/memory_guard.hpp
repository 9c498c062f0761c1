#pragma once

#include <span>

#include "kube/api/usage.hpp"
#include "sizing/update/action.hpp"

namespace plumb::sizing {

/// A limit below what the container uses now would get it killed, or leave the resize stuck.
std::optional<Hold> check_memory_limits(const Action& action,
                                        std::span<const kube::ContainerUsage> usage);

/// Set if a container has just been OOM-killed and something keeps it from getting more memory.
std::optional<Hold> find_memory_cap(const kube::Pod& pod, const PodSize& size, const kube::Vpa& vpa,
                                    Time now);

/// Set if a container has just been OOM-killed and needs more memory, but no webhook can size it.
std::optional<Hold> find_injected_victim(const kube::Pod& pod, const kube::Vpa& vpa, Time now);

/// Whether a pod of the VPA has had an OOM kill within `oom_stays_urgent`.
bool is_being_oom_killed(const VpaView& view, Time now);

}  // namespace plumb::sizing
