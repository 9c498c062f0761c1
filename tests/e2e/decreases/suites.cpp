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
  suite.add_alone("DoctorNamesTheRulesThatTheyLack", [](Scenario& it) {
    const sandbox::Process doctor{{PLUMB_PROGRAM,
                                   {"doctor", "-o", "json"},
                                   {{"KUBECONFIG", it.cluster().control_plane.admin_kubeconfig()}},
                                   it.cluster().scratch / "doctor.out"}};
    static_cast<void>(doctor.wait());
    const auto said = Document::parse(fmt::to_string(fmt::join(doctor.output(), "\n")));
    const auto names_them = [](const Document& finding) {
      return finding["check"] == "decreases" && finding["verdict"] == "warning" &&
             finding.dump().find("trials, rollbacks and rescues") != std::string::npos;
    };
    expect(std::ranges::any_of(said["findings"], names_them), "doctor says {}", said.dump());
  });
  return suite;
}

}  // namespace plumb::e2e
