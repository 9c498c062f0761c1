#pragma once

#include "tests/e2e/harness/suite.hpp"

namespace plumb::e2e {

/// The adaptive estimator in `plumb recommender`, and `plumb replay` on a real Prometheus.
Suite estimators_suite();
void add_replay_cases(Suite& suite);

}  // namespace plumb::e2e
