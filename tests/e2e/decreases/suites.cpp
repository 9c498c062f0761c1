#include "tests/e2e/decreases/cases.hpp"

namespace plumb::e2e {

/// Two replicas of `plumb run`, whose webhooks must agree.
PLUMB_SUITE(decreases_suite) {
  const ReplicaOptions replica{
      .flags = {{"eviction-rate-limit", "0"}, {"recommender-interval", "2s"}},
      .waits_to_decrease = true};
  Suite suite{
      .name = "Decreases", .cluster = {.nodes = {.count = 32}}, .replicas = {replica, replica}};
  add_cases_without_history(suite);
  add_floor_cases(suite);
  add_trial_cases(suite);
  return suite;
}

PLUMB_SUITE(single_role_decreases_suite) {
  Suite suite{.name = "DecreasesInSingleRoles"};
  for (const auto command : {Command::recommender, Command::updater, Command::admission_controller})
    suite.replicas.push_back({.command = command, .waits_to_decrease = true});
  add_cases_without_history(suite);
  return suite;
}

}  // namespace plumb::e2e
