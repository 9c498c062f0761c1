#include "tests/e2e/hpa/cases.hpp"

namespace plumb::e2e {
namespace {

void expect_no_write_to_an_hpa(const Scenario& it) {
  const auto requests = it.cluster().control_plane.audit().entries(
      [](const AuditEntry& entry) { return entry.resource.starts_with(kinds::hpa.plural); });
  expect(!requests.empty(), "the audit log has no request about HPAs");
  expect_equal("writes to an HPA", std::ranges::count_if(requests, &AuditEntry::is_write), 0);
}

Suite suite_with_hpa_controller(std::string name) {
  Suite suite{.name = std::move(name),
              .versions = with_resizes,
              .cluster = {.nodes = {.count = 16}, .hpa_controller = sandbox::HpaController::quick}};
  add_hpa_rule_cases(suite);
  return suite;
}

/// Young pods are otherwise left alone for as long as the bounds are wide.
const sandbox::Flags young_pods_are_due{
    {"in-recommendation-bounds-eviction-lifetime-threshold", "1s"}, {"eviction-rate-limit", "0"}};

}  // namespace

PLUMB_SUITE(hpa_suite) {
  auto suite = suite_with_hpa_controller("Hpa");
  ReplicaOptions replica{.flags = young_pods_are_due};
  replica.flags.insert(
      {{"min-history", "4s"}, {"trial-duration", "3s"}, {"feature-gates", "CPUStartupBoost=true"}});
  suite.replicas = {replica, replica};
  add_hpa_twin_cases(suite);
  suite.add_alone("NothingWritesToAnHpa", expect_no_write_to_an_hpa);
  return suite;
}

PLUMB_SUITE(single_role_hpa_suite) {
  auto suite = suite_with_hpa_controller("HpaInSingleRoles");
  suite.cluster.manifests.push_back(sandbox::source_path("deploy/rbac/optional/hpa.yaml"));
  suite.replicas = {{Command::recommender},
                    {Command::updater, young_pods_are_due},
                    {Command::admission_controller}};
  suite.add_alone("NothingWritesToAnHpa", expect_no_write_to_an_hpa);
  return suite;
}

}  // namespace plumb::e2e
