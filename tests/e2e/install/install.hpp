#pragma once

#include "tests/e2e/harness/suite.hpp"

namespace plumb::e2e {

/// The chart, the image and the package. Each case has an installation of its own, and all of them
/// share one cluster.
Suite install_suite();
void add_certificate_cases(Suite& suite);
void add_artifact_cases(Suite& suite);

}  // namespace plumb::e2e
