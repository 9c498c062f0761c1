#pragma once

#include "tests/e2e/harness/suite.hpp"

// Scenarios that run both on a simulated node and on the real one, and are judged by cgroups.
namespace plumb::e2e {

/// A memory limit can be lowered, and a resize's condition says which spec it answers.
inline constexpr Versions with_resizes_of_1_34{.least = 34};

/// What the kubelet does with no VPA, so that the simulated one cannot drift from the real one.
void add_kubelet_cases(Suite& core, Suite& rest);
void add_resize_cases(Suite& core, Suite& rest);
void add_oom_kill_cases(Suite& core, Suite& rest);
void add_kill_count_cases(Suite& core, Suite& rest);
void add_trial_cases(Suite& core, Suite& rest);
void add_full_node_cases(Suite& core, Suite& rest);
void add_pod_level_cases(Suite& core, Suite& rest);

/// What the real node is not set up for.
void add_simulated_only_cases(Suite& suite);

/// Only the real node runs a process that reads its environment.
void add_heap_cases(Suite& real_node);

}  // namespace plumb::e2e
