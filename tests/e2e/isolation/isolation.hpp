#pragma once

#include "tests/e2e/harness/suite.hpp"
#include "tests/e2e/harness/surroundings.hpp"

namespace plumb::e2e {

void add_kept_history_cases(Suite& suite);
void add_custom_owner_cases(Suite& suite);

}  // namespace plumb::e2e
