#include "tests/e2e/decreases/cases.hpp"

namespace plumb::e2e {
namespace {

/// Without `role`, the doctor finds only those that hold a Lease.
Document ask_doctor(const Scenario& it, const std::string& role = "") {
  std::vector<std::string> arguments{"doctor", "-o", "json"};
  if (!role.empty()) arguments.insert(arguments.end(), {"--", role});
  const sandbox::Process doctor{{PLUMB_PROGRAM,
                                 std::move(arguments),
                                 {{"KUBECONFIG", it.cluster().control_plane.admin_kubeconfig()}},
                                 it.cluster().scratch / fmt::format("doctor-{}.out", role)}};
  static_cast<void>(doctor.wait());
  return Document::parse(fmt::to_string(fmt::join(doctor.output(), "\n")));
}

}  // namespace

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
    const auto said = ask_doctor(it);
    const auto names_them = [](const Document& finding) {
      return finding["check"] == "decreases" && finding["verdict"] == "warning" &&
             finding.dump().find("trials, rollbacks and rescues") != std::string::npos;
    };
    expect(std::ranges::any_of(said["findings"], names_them), "doctor says {}", said.dump());
    for (const std::string role : {"recommender", "updater", "admission-controller"}) {
      const auto about_role = ask_doctor(it, role).dump();
      const auto refusal = fmt::format("vpa-{} may not list, watch horizontalpodautoscalers", role);
      expect(about_role.find(refusal) != std::string::npos, "doctor says {}", about_role);
    }
  });
  return suite;
}

}  // namespace plumb::e2e
