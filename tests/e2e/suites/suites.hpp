#pragma once

#include "tests/e2e/harness/suite.hpp"
#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/harness/tenant.hpp"

namespace plumb::e2e {

void add_review_cases(Suite& suite);

void add_in_place_cases(Suite& suite);
void add_target_cases(Suite& suite);

void add_checkpoint_cases(Suite& suite);
void add_usage_source_cases(Suite& suite);

void add_start_up_cases(Suite& suite);
void add_schema_cases(Suite& suite);
void add_encoding_cases(Suite& suite);

void add_node_cap_cases(Suite& suite);
void add_ownership_cases(Suite& suite);

void add_installation_cases(Suite& suite);

}  // namespace plumb::e2e
