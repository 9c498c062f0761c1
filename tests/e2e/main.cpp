#include <cstdio>

#include <gtest/gtest.h>

#include "tests/e2e/harness/suite.hpp"

namespace plumb::e2e {
namespace {

/// One line for each suite, with its name and its CTest labels.
void list_suites(const std::vector<Suite>& suites) {
  for (const auto& suite : suites) {
    fmt::print("{} e2e{}{}\n", suite.name,
               suite.cluster.node_kind == sandbox::NodeKind::real ? " node" : "",
               suite.is_long ? " node-full" : "");
  }
}

}  // namespace
}  // namespace plumb::e2e

int main(int argc, char** argv) try {
  using namespace plumb::e2e;
  testing::InitGoogleTest(&argc, argv);
  std::vector<Suite> suites;
  for (const auto make : suite_makers()) suites.push_back(make());
  if (argc != 2 || std::string_view{argv[1]} != "--list-suites") return run_suites(suites);
  list_suites(suites);
  return 0;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "e2e_tests: %s\n", failure.what());
  return 1;
}
