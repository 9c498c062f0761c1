// The morning after a resize, as the person on call spends it.

#include "tests/e2e/decreases/cases.hpp"
#include "tests/e2e/inspection/inspection.hpp"
#include "tests/e2e/install/release.hpp"
#include "tests/e2e/node/node.hpp"

namespace plumb::e2e {
namespace {

/// Runs the command in the scenario's namespace, and returns all that it has printed.
std::string succeed(const Scenario& it, std::vector<std::string> words) {
  if (std::ranges::count(words, "-A") == 0) words.insert(words.end(), {"-n", it.ns().str()});
  const auto printed = inspect_as_admin(it, words);
  expect(printed.status == 0, "plumb {} failed: {}", fmt::join(words, " "), printed.err);
  return printed.out + printed.err;
}

Document await_changes(const Scenario& it, const std::vector<std::string>& wanted) {
  Document changes;
  wait_until(fmt::format("the history is {}", fmt::join(wanted, ", ")), [&] {
    changes = Document::parse(succeed(it, {"history", "deployment/web", "-o", "json"}))["changes"];
    return std::ranges::equal(changes, wanted, {}, [](const Document& one) {
      return fmt::format("{} {}", one.value("cause", ""), one["trial"].dump());
    });
  });
  return changes;
}

void expect_dry_runs_change_nothing(const Scenario& it) {
  const auto before = field(it.vpa(), "/metadata/annotations");
  for (const auto* const command : {"undo", "pin", "pause", "forget"})
    expect_words(command, succeed(it, {command, "web", "--dry-run"}), {"(dry run)"});
  expect_equal(
      "the status with a flag as the reason",
      inspect_as_admin(it, {"pause", "web", "-n", it.ns().str(), "--reason", "--dry-run"}).status,
      2);
  expect_equal("the annotations", field(it.vpa(), "/metadata/annotations"), before);
}

void expect_refusals_name_the_permission(const Scenario& it, const Release& release) {
  const Tenant tenant{it};
  expect_words("a tenant's history", tenant.plumb({"history", "web"}).text, {"trial passed"});
  expect_words(
      "a tenant's undo", tenant.plumb({"undo", "web"}).text,
      {"permission to patch verticalpodautoscalers.autoscaling.k8s.io", "aggregateToEdit"});
  expect_words("a tenant's pause", tenant.plumb({"pause", "-A"}).text,
               {"permission to patch the namespace kube-system"});
  expect_words("the chart", release.render("rbac.yaml", "aggregateToEdit=true"),
               {"aggregate-to-edit", "watch, patch]"});
}

void expect_names_are_found(const Scenario& it) {
  expect_words("the list", succeed(it, {"explain"}), {"Deployment/web", "Pinned"});
  expect_words("the error", inspect_as_admin(it, {"explain", "deploy/web", "-n", "default"}).err,
               {"add -n " + it.ns().str()});
  const auto complete = [&](std::vector<std::string> typed) {
    typed.insert(typed.begin(), {"completion", "words", "--"});
    return inspect_as_admin(it, typed).out;
  };
  expect_words("namespaces", complete({"undo", "-n", ""}), {it.ns().str()});
  expect_words("names", complete({"-n", it.ns().str(), "undo", ""}),
               {"web\tVPA", "deployment/web"});
  expect_words("workloads", complete({"pin", "--namespace=" + it.ns().str(), "deploy/"}),
               {"deploy/web"});
}

void pause_the_cluster(const Scenario& it, const Release& release, const Workload& web) {
  const auto before = it.pods(web);
  expect_words("pause", succeed(it, {"pause", "-A", "--reason=uninstalling"}), {"paused"});
  const auto paused = sandbox::now();
  wait_until("the metric shows the pause", [&] {
    return release.leader().get("/metrics").body.find("plumb_paused{scope=\"cluster\"") !=
           std::string::npos;
  });
  fmt::print("paused in {:.2f} s\n", to_seconds(sandbox::now() - paused));
  it.admin().patch(it.path(kinds::vpa), members(R"("spec": {"resourcePolicy": {"containerPolicies":
      [{"containerName": "*", "minAllowed": {"cpu": "1500m"}}]}})"));
  it.await_condition("UpdateHeld", {"Paused", "the whole cluster", "uninstalling"});
  for (const auto* const command : {"explain", "report"})
    expect_words(command,
                 succeed(it, {command, command == std::string_view{"report"} ? "-A" : "web"}),
                 {"Paused"});
  expect_words("doctor", inspect_as_admin(it, {"doctor"}).out, {"the whole cluster is paused"});
  it.admin().remove(it.path(kinds::pod, before.front()->meta.key.name.view()));
  it.await_requests(web, describe(requests_of(*before.back())));
}

void apply_export(const Scenario& it, const Workload& web) {
  const auto exported = inspect_as_admin(it, {"export", "--proven-only", "-n", it.ns().str()});
  expect(exported.status == 0, "plumb export failed: {}", exported.err);
  sandbox::run({.program = sandbox::find_program("kubectl"),
                .arguments = {"patch", "deployment", web.name, "-n", it.ns().str(), "--patch-file",
                              it.cluster().scratch.write("exported.yaml", exported.out)},
                .environment = {{"KUBECONFIG", it.cluster().control_plane.admin_kubeconfig()},
                                {"HOME", it.cluster().scratch / "home"}},
                .output = it.cluster().scratch / "kubectl-patch.log"});
  it.await_pods(web, "is from the new template",
                [&, at = sandbox::now()](const Pod& pod) { return pod.meta.created >= at - 1s; });
  expect_equal("a second export", inspect_as_admin(it, {"export", "-n", it.ns().str()}).out, "");
}

void a_whole_morning(Scenario& it) {
  Release release{it, R"("flags": {"eviction-rate-limit": "0"})"};
  release.start();
  release.await_reached();
  const auto web = oversized();
  it.deploy(web);
  autoscale_after_a_week(it, web, with_trials_of("2s", "InPlaceOrRecreate"));
  const auto runs_lowered = [](const Pod& pod) { return requests_of(pod) != size_from(large); };
  const auto small = requests_of(*it.await_pods(web, "has a smaller size", runs_lowered).front());
  await_changes(it, {R"(Usage "Passed")"});

  release.start();
  release.stop_oldest();
  it.admin().remove(kinds::event.path(it.ns()));
  const auto changes = await_changes(it, {R"(Usage "Passed")"});
  expect(size_in(field(changes, "/0/before/first/requests")) == size_from(large) &&
             size_in(field(changes, "/0/after/first/requests")) == small,
         "the history is {}", changes.dump());
  expect_words("explain", succeed(it, {"explain", "web"}), {"Last change", "cpu 2 → 58"});
  expect_dry_runs_change_nothing(it);
  expect_refusals_name_the_permission(it, release);

  expect_words("undo", succeed(it, {"undo", "deployment/web"}), {"pinned", "m → 2"});
  it.await_requests(web, large);
  const auto undone = await_changes(it, {R"(Usage "Passed")", "Undo null"});
  expect_words("who asked", undone[1].value("detail", ""), {"by "});
  expect_names_are_found(it);
  succeed(it, {"unpin", "deployment/web"});
  it.await_requests(web, describe(small));
  await_changes(it, {R"(Usage "Passed")", "Undo null", R"(Usage "Passed")"});

  pause_the_cluster(it, release, web);
  const auto resizes = it.attempts("pods/resize").size();
  apply_export(it, web);
  const auto last = it.await_requests(web, describe(small));
  expect_equal("resizes after the merge", it.attempts("pods/resize").size(), resizes);
  release.expect_enough_rights();

  release.stop_oldest();
  release.uninstall();
  it.admin().remove(it.path(kinds::pod, last.front()->meta.key.name.view()));
  it.await_pods(web, "has the same size, rounded up", [&](const Pod& pod) {
    return pod.meta.uid != last.front()->meta.uid &&
           std::ranges::all_of(all_resources, [&](Resource resource) {
             const auto has = kube::amount_in(requests_of(pod), resource).value;
             const auto had = kube::amount_in(small, resource).value;
             return had <= has && 100 * has <= 105 * had;
           });
  });
}

}  // namespace

/// It pauses the whole cluster, and so has one of its own.
PLUMB_SUITE(day_two_suite) {
  Suite suite{.name = "DayTwo", .one_at_a_time = true};
  suite.add("AWholeMorning", a_whole_morning, with_resizes_of_1_34);
  return suite;
}

}  // namespace plumb::e2e
