#pragma once

#include "tests/e2e/harness/suite.hpp"
#include "tests/e2e/harness/surroundings.hpp"

namespace plumb::e2e {

/// `plumb run` beside input, objects and tenants that must cost no history and hurt nobody else.
Suite isolation_suite();
void add_kept_history_cases(Suite& suite);
void add_custom_owner_cases(Suite& suite);

}  // namespace plumb::e2e
