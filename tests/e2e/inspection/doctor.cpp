#include "tests/e2e/inspection/doctor.hpp"

#include <csignal>

#include "tests/e2e/install/release.hpp"

namespace plumb::e2e {
namespace {

Document await_findings(const Scenario& it, std::vector<std::string> words,
                        const sandbox::Path& kubeconfig, std::string_view what,
                        const std::function<bool(const Document&)>& test) {
  words.insert(words.begin(), {"doctor", "-o", "json"});
  Document findings;
  const auto holds = [&] {
    const auto printed =
        kubeconfig.empty() ? inspect_as_admin(it, words) : inspect(it, kubeconfig, words);
    expect_equal("complaints", printed.err, "");
    const auto diagnosis = Document::parse(printed.out);
    findings = diagnosis.at("findings");
    bool has_failed = false;
    for (const auto& finding : findings) {
      has_failed = has_failed || finding["verdict"] == "failed";
      expect(finding.contains("remedy") || finding["verdict"] == "passed" ||
                 finding["verdict"] == "skipped",
             "there is no remedy in {}", finding.dump());
    }
    expect_equal("the exit status", printed.status,
                 has_failed || diagnosis.at("complete") == false ? 1 : 0);
    return test(findings);
  };
  try {
    wait_until(what, holds);
  } catch (const Failure& failure) {
    throw Failure("{}; its last findings were {}", failure.what(), findings.dump(1));
  }
  return findings;
}

/// The flag that impersonates a new user with that right across the cluster.
std::string as_one_who_may_list(const Scenario& it, const std::string& user,
                                const std::string& resources) {
  const auto& plane = it.cluster().control_plane;
  plane.kubectl({"create", "clusterrole", user, "--verb=list", "--resource=" + resources});
  plane.kubectl({"create", "clusterrolebinding", user, "--clusterrole=" + user, "--user=" + user});
  return "--as=" + user;
}

void finds_plumb_run(Scenario& it) {
  clear_installation(it);
  await_finding(it, {"installation", "failed", {"no Deployment runs Plumb"}});
  start_afresh(it, {});
  await_health(it);
  await_finding(it, {"installation", "passed", {"plumb run", "by its Lease"}});
  await_finding(it, {"permissions", "failed", {"kube-system/vpa-updater may not"}},
                {"--service-account=vpa-updater", "--", "run", "--vpa-object-namespace=default"});

  const std::vector<std::string> elsewhere{"--", "run", "--leader-elect-resource-name=other",
                                           "--vpa-object-namespace=default"};
  await_finding(it, {"rivals", "warning", {"holds the Lease kube-system/plumb"}}, elsewhere);
  await_finding(it, {"leases", "failed", {"default/vpa-admission-controller does not exist"}},
                {"-n", "default", "--", "run"});
  const auto surveyor = as_one_who_may_list(it, "surveyor", "deployments,verticalpodautoscalers");
  await_finding(it, {"installation", "skipped", {"list leases"}}, {surveyor});
  await_finding(it, {"leases", "skipped", {"get leases"}}, {surveyor, "--", "run"});
  await_finding(it, {"certificates", "skipped", {"list mutatingwebhook"}}, {surveyor, "--", "run"});
  await_finding(it, {"rivals", "skipped", {"other autoscalers' Leases"}}, {surveyor, "--", "run"});

  const auto partial = inspect_as_admin(it, {"doctor", surveyor});
  expect_words("the text", partial.out, {"0 failed", "Incomplete: "});
  expect_equal("the status after skipped checks", partial.status, 1);

  const auto text = inspect_as_admin(it, {"doctor"}).out;
  expect_words("the text", text, {"passed   webhook", "0 failed"});
  expect(text.find('\x1b') == std::string::npos, "there is colour in a file");
  expect_equal("the status after a bad flag",
               inspect_as_admin(it, {"doctor", "--", "run", "--x"}).status, 2);

  const std::vector<std::string> at_home{"-n", it.ns().str()};
  const auto reader = confined_user(it, {"get", "list"}, {"*"});
  await_finding(it, {"installation", "skipped", {R"("resource":"deployments.apps")"}}, at_home,
                reader);
  await_finding(it, {"webhook", "skipped", {"create verticalpodautoscalers"}}, at_home, reader);
  await_finding(it, {"permissions", "skipped", {"create subjectaccessreviews"}}, {"--", "run"},
                reader);
  const auto author = confined_user(it, {"create"}, {"verticalpodautoscalers"});
  for (const auto& finding :
       await_finding(it, {"webhook", "passed", {it.ns().str()}}, at_home, author))
    expect(finding["verdict"] != "failed", "a tenant is told {}", finding.dump());
  expect_equal("a tenant's status", inspect(it, author, {"doctor", "-n", it.ns().str()}).status, 0);
  expect_equal("VPAs left by the probe", it.admin().get(kinds::vpa.path())["items"].size(), 0);
}

void finds_single_roles(Scenario& it) {
  clear_installation(it);
  start_afresh(it, {Command::admission_controller});
  it.start({Command::recommender, {{"leader-elect", "true"}}});
  it.start({Command::updater, {{"leader-elect", "true"}}});
  await_finding(it, {"leases", "passed", {"plumb recommender has a leader"}});
  await_finding(it, {"leases", "passed", {"plumb updater has a leader"}});
  const auto findings =
      await_finding(it, {"permissions",
                         "warning",
                         {"vpa-updater may not create verticalpodautoscalers", "not checked"}});
  for (const auto& finding : findings)
    expect(finding["verdict"] != "failed", "the single roles are told {}", finding.dump());

  await_finding(it, {"rivals", "failed", {"kube-system/vpa-updater"}}, {"--", "run"});
}

void expect_to_do_without_secrets(const Scenario& it) {
  const auto auditor =
      as_one_who_may_list(it, "auditor", "deployments,mutatingwebhookconfigurations");
  await_finding(it, {"certificates", "passed", {"the CA", "expires in"}}, {auditor});
  await_finding(it, {"certificates", "skipped", {"get secrets"}}, {auditor});
}

void passes_the_chart(Scenario& it) {
  clear_installation(it);
  const std::string quick = R"("flags": {"webhook-drain-time": "0s"}, "namespaces": [])";
  Release release{it, quick};
  const auto expect_all_to_pass = [&] {
    release.start();
    await_findings(it, {}, {}, "every check passes", [](const Document& findings) {
      return std::ranges::all_of(findings,
                                 [](const Document& one) { return one["verdict"] == "passed"; });
    });
    release.stop_oldest();
  };
  expect_all_to_pass();
  expect_to_do_without_secrets(it);
  for (const auto& values :
       {fmt::format(R"({}, "onlyNamespace": "{}")", quick, it.ns()),
        std::string{R"("mode": "recommend")"}, std::string{R"("mode": "dry-run")"}}) {
    release.upgrade(values);
    expect_all_to_pass();
  }
  await_finding(it, {"installation", "warning", {"leaves the namespace default out"}},
                {"-n", "default"});
  release.uninstall();
}

void names_what_a_frozen_replica_leaves_undone(Scenario& it) {
  clear_installation(it);
  const auto& replica = start_afresh(it, {Command::run, {{"webhook-timeout-seconds", "1"}}});
  await_health(it);
  replica.process().signal(SIGSTOP);
  await_finding(it, {"leases", "failed", {"has no leader", "renewed the Lease kube-system/plumb"}});
  it.admin().patch(kinds::lease.path({kube_system, Name{"vpa-admission-controller"}}),
                   {{"spec", {{"renewTime", kube::format_micro_time(sandbox::now() - 5min)}}}});
  await_finding(it, {"leases", "failed", {"nothing is evicted", "5m ago"}});
  it.admin().patch(kinds::lease.path({kube_system, Name{"plumb"}}),
                   members(R"("spec": {"holderIdentity": ""})"));
  await_finding(it, {"leases", "failed", {"kube-system/plumb was released"}});
}

void names_missing_apis(Scenario& it) {
  clear_installation(it);
  auto& cluster = it.cluster();
  cluster.metrics.set_down(true);
  await_finding(it, {"metrics", "failed", {"503", "describe apiservice"}});
  cluster.metrics.set_down(false);
  cluster.metrics.uninstall();
  await_finding(it, {"metrics", "failed", {"Install metrics-server"}});
  await_finding(
      it, {"metrics", "failed", {"Install a metrics adapter"}},
      {"--", "recommender", "--use-external-metrics", "--external-metrics-cpu-metric=cpu"});

  const std::string definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/";
  it.admin().remove(definitions + kinds::checkpoint.qualified_plural());
  await_finding(it, {"crds", "failed", {"lacks verticalpodautoscalercheckpoints", "deploy/crds"}});
  it.admin().remove(definitions + kinds::vpa.qualified_plural());
  await_finding(it, {"crds", "failed", {"lacks verticalpodautoscalers,"}});
  await_finding(it, {"rivals", "skipped", {"no VPAs to compete for"}}, {"--", "run"});
  expect_equal("the report's exit status", inspect_as_admin(it, {"report"}).status, 0);

  cluster.control_plane.apply({sandbox::source_path("deploy/crds")});
  cluster.metrics.install();
}

}  // namespace

Document await_finding(const Scenario& it, const Expected& expected, std::vector<std::string> words,
                       const sandbox::Path& kubeconfig) {
  const auto is_it = [&](const Document& finding) {
    const auto text = finding.dump();
    return finding["check"] == expected.check && finding["verdict"] == expected.verdict &&
           std::ranges::all_of(expected.words, [&](const std::string& word) {
             return text.find(word) != std::string::npos;
           });
  };
  return await_findings(
      it, std::move(words), kubeconfig,
      fmt::format("doctor says {} {}: {}", expected.check, expected.verdict,
                  fmt::join(expected.words, ", ")),
      [&](const Document& findings) { return std::ranges::any_of(findings, is_it); });
}

void await_health(const Scenario& it, std::vector<std::string> words) {
  await_findings(it, std::move(words), {}, "doctor finds nothing wrong",
                 [](const Document& findings) {
                   return std::ranges::all_of(findings, [](const Document& finding) {
                     return finding["verdict"] == "passed" || finding["verdict"] == "skipped";
                   });
                 });
}

void clear_installation(const Scenario& it) {
  it.admin().remove(kinds::webhook_configuration.path());
  it.admin().remove(kinds::deployment.path(kube_system));
  it.admin().remove(kinds::lease.path(kube_system));
  forget_vpas(it);
}

Document deployment_of(const std::string& name, const std::string& image,
                       const std::vector<std::string>& arguments) {
  auto deployment = workload_object({.name = name, .replicas = 2});
  auto& pod = deployment["spec"]["template"]["spec"];
  pod["serviceAccountName"] = name;
  pod["containers"][0]["image"] = image;
  pod["containers"][0]["args"] = arguments;
  return deployment;
}

void add_doctor_cases(Suite& suite) {
  suite.add("DoctorFindsPlumbRunAndTellsATenantWhatItCannotCheck", finds_plumb_run);
  suite.add("DoctorFindsTheSingleRolesAndWhatTheyDoWithout", finds_single_roles);
  suite.add("DoctorPassesTheChartInEachOfItsModes", passes_the_chart);
  suite.add("DoctorNamesEachFaultOfAnInstallationAndItsRemedy", names_each_fault);
  suite.add("DoctorNamesWhatAFrozenReplicaLeavesUndone", names_what_a_frozen_replica_leaves_undone);
  suite.add("DoctorNamesMissingApis", names_missing_apis);
}

}  // namespace plumb::e2e
