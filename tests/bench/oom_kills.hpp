#pragma once

#include "tests/bench/fleet.hpp"

namespace plumb::bench {

inline constexpr std::int64_t oom_kills_per_step = 9;

/// Each reports an OOM kill in that workload's first pod, as a kubelet would. It returns the time
/// until the VPA's memory target is higher, or until the pod requests more memory.
Duration time_oom_kill_until_status(const sandbox::Client& admin, const Fleet& fleet,
                                    std::int64_t workload);
Duration time_oom_kill_until_resize(const sandbox::Client& admin, const Fleet& fleet,
                                    std::int64_t workload);

}  // namespace plumb::bench
