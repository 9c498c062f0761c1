#include <cstdio>

#include <gtest/gtest.h>

#include "tests/e2e/add_ons/add_ons.hpp"
#include "tests/e2e/disruption/disruption.hpp"
#include "tests/e2e/estimators/estimators.hpp"
#include "tests/e2e/explain/explain.hpp"
#include "tests/e2e/harm/cases.hpp"
#include "tests/e2e/install/install.hpp"
#include "tests/e2e/isolation/isolation.hpp"
#include "tests/e2e/node/node.hpp"
#include "tests/e2e/node_chart/node_chart.hpp"
#include "tests/e2e/suites/suites.hpp"
#include "tests/e2e/tracing/tracing.hpp"

int main(int argc, char** argv) try {
  using namespace plumb::e2e;
  testing::InitGoogleTest(&argc, argv);
  std::vector suites{admission_suite(), updater_suite(),  recommender_suite(), loop_suite(),
                     operation_suite(), harm_suite(),     notices_suite(),     oom_suite(),
                     restraint_suite(), failover_suite(), explain_suite(),     inspection_suite(),
                     tracing_suite(),   add_ons_suite(),  install_suite(),     estimators_suite()};
  for (const auto& suite : node_suites()) suites.push_back(suite);
  suites.push_back(isolation_suite());
  suites.push_back(disruption_suite());
  suites.push_back(node_chart_suite());
#ifdef PLUMB_UPSTREAM_MANIFESTS
  suites.push_back(upstream_suite(PLUMB_UPSTREAM_MANIFESTS));
#endif
  return run_suites(suites);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "e2e_tests: %s\n", failure.what());
  return 1;
}
