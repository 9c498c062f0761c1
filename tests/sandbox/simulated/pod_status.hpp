#pragma once

#include "tests/sandbox/simulated/pod_state.hpp"

// What a simulated kubelet writes to the API server.
namespace plumb::sandbox {

/// The kubelet's part of the status, for a strategic merge patch.
Document encode_pod_status(const PodState& state);

/// `type` is `Normal` or `Warning`.
Document encode_pod_event(const Pod& pod, std::string_view type, std::string_view reason,
                          std::string_view message, Time now);

}  // namespace plumb::sandbox
