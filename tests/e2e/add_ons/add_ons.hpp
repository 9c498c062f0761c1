#pragma once

#include "tests/e2e/harness/suite.hpp"

namespace plumb::e2e {

/// Rules in proportion to the cluster, on default intervals and with no metrics API.
Suite add_ons_suite();

}  // namespace plumb::e2e
