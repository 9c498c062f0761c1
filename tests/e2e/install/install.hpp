#pragma once

#include "tests/e2e/harness/suite.hpp"

namespace plumb::e2e {

void add_certificate_cases(Suite& suite);
void add_artifact_cases(Suite& suite);
void add_sharing_cases(Suite& suite);

}  // namespace plumb::e2e
