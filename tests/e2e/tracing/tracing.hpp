#pragma once

#include "tests/e2e/harness/suite.hpp"

namespace plumb::e2e {

/// The debug listener, `plumb trace` and OTLP, each case with a replica of its own.
Suite tracing_suite();

}  // namespace plumb::e2e
