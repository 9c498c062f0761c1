#pragma once

#include "tests/e2e/harness/suite.hpp"

namespace plumb::e2e {

/// The chart with its image, as pods of the real node.
Suite node_chart_suite();

}  // namespace plumb::e2e
