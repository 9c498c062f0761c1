#pragma once

#include "tests/e2e/harness/suite.hpp"

namespace plumb::e2e {

void add_availability_cases(Suite& suite);
void add_release_cases(Suite& suite);
void add_replacement_cases(Suite& suite);
void add_restarting_resize_cases(Suite& suite);
void add_needless_hold_cases(Suite& suite);
void add_handover_cases(Suite& suite);

/// The suite's `plumb run` leaves this namespace to a `plumb updater`.
inline constexpr auto lone_updaters_namespace = "lone-updater";

}  // namespace plumb::e2e
