#pragma once

#include "tests/e2e/harness/suite.hpp"

namespace plumb::e2e {

void add_replay_cases(Suite& suite);

}  // namespace plumb::e2e
