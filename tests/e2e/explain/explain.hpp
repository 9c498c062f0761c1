#pragma once

#include "tests/e2e/harness/suite.hpp"

namespace plumb::e2e {

/// `plumb explain` as a tenant, and the holds that no other suite provokes.
Suite explain_suite();
void add_hold_cases(Suite& suite);

}  // namespace plumb::e2e
