#include "tests/e2e/explain/explain.hpp"

#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/harness/tenant.hpp"

namespace plumb::e2e {
namespace {

void expect_said(const Tenant::Output& output, int status, const std::vector<std::string>& words) {
  expect(output.status == status, "the status is {}, after: {}", output.status, output.text);
  for (const auto& word : words) {
    expect(output.text.find(word) != std::string::npos, "{:?} is not in: {}", word, output.text);
  }
}

/// A day of history, one replica, and a cap on memory.
void autoscale_lone_pod(const Scenario& it) {
  autoscale_from(it, {.replicas = 1}, checkpoint_object("web", "first"));
  it.admin().patch(it.path(kinds::vpa), members(R"("spec": {"resourcePolicy": {"containerPolicies":
      [{"containerName": "first", "maxAllowed": {"memory": "400Mi"}}]}})"));
  it.await_target("587m/400Mi");
  it.await_condition("UpdateHeld", {"TooFewReplicas"});
}

void steps_end_at_the_status(Scenario& it) {
  autoscale_lone_pod(it);
  const Tenant tenant{it};
  const auto said = tenant.explain("deployment/web");
  const auto container = field(said, "/containers/0");
  expect_equal("the target", container["workedOut"]["target"],
               field(it.vpa(), "/status/recommendation/containerRecommendations/0/target"));
  std::vector<std::string> steps;
  for (const auto& step : container["steps"]) {
    if (!step["target"].is_null())
      steps.push_back(step.value("kind", "") + " " + step.value("target", ""));
  }
  expect_equal("the steps", steps,
               {"percentile 511m", "margin 587m", "percentile 546691264", "margin 628694953",
                "maxAllowed 400Mi"});
  expect_equal("the wanted CPU", field(said, "/pods/0/containers/0/wanted/requests/cpu"), "587m");
  expect_equal("notes", said["notes"], Document::array());
  expect_equal("gaps", said["gaps"], Document::array());

  expect_said(tenant.plumb({"explain", "web", "--recommendation-margin-fraction=0.5"}), 0,
              {"StatusDiffers", "587m in the status but 766m here"});
}

void works_as_a_kubectl_plugin(Scenario& it) {
  autoscale_lone_pod(it);
  const Tenant tenant{it};
  const auto pod = it.pods({}).front()->meta.key.name.str();
  const auto output = tenant.kubectl_plumb({"explain", "pod/" + pod, "-n" + it.ns().str()});
  expect_said(output, 0,
              {"1440 samples", "█", "100m → 587m", "held: TooFewReplicas",
               "Remedy: set spec.updatePolicy.minReplicas: 1"});
  expect(output.text.find('\x1b') == std::string::npos, "a file got colour or progress");
  expect_said(tenant.kubectl_plumb({"explain", "--help"}), 0, {"kubectl plumb explain hamster"});
}

void missing_rights_are_named(Scenario& it) {
  autoscale_lone_pod(it);
  const Tenant tenant{it, {"verticalpodautoscalers"}};
  const auto as_json = tenant.plumb({"explain", "web", "-o", "json"});
  expect_said(as_json, 1, {R"("complete": false)"});
  const auto said = Document::parse(as_json.text);
  expect_equal("the target", field(said, "/containers/0/status/target/cpu"), "587m");
  expect_equal("the hold", field(said, "/holds/0/reason"), "TooFewReplicas");
  expect_equal("notes", said["notes"], Document::array());
  expect_equal("the first right", field(said, "/gaps/0/missingRight"),
               {{"verb", "list"}, {"resource", "pods"}, {"namespace", it.ns().view()}});
  expect_said(tenant.plumb({"explain", "web"}), 1,
              {"you lack the right to list pods", "Incomplete: "});
  expect_said(tenant.plumb({"explain", "web", "-n", "default"}), 1,
              {"you lack the right to get verticalpodautoscalers.autoscaling.k8s.io in the "
               "namespace default"});
  expect_said(tenant.plumb({"explain", "web", "--as=ann"}), 1,
              {"you lack the right to impersonate"});
}

void a_pod_is_found_or_the_right_named(Scenario& it) {
  it.deploy({.replicas = 2});
  it.autoscale({}, {.mode = "Off"});
  const Tenant tenant{it};
  const Tenant without_workloads{it, {"verticalpodautoscalers", "pods"}};
  for (const auto& pod : it.pods({})) {
    const auto name = pod->meta.key.name.str();
    expect_equal("the first pod", field(tenant.explain("pod/" + name), "/pods/0/name"), name);
    expect_said(without_workloads.plumb({"explain", "pod/" + name}), 1,
                {"you lack the right to list deployments.apps"});
  }
}

void slips_get_the_nearest_name(Scenario& it) {
  const Workload checkout{.name = "checkout"};
  it.deploy(checkout);
  it.autoscale(checkout, {.mode = "Off", .policy = R"("containerName": "frist")"});
  it.deploy({.name = "basket", .replicas = 0});
  it.autoscale({.name = "baskte"}, {});
  const Tenant tenant{it};
  expect_said(tenant.plumb({"explain", "chekout"}), 1, {"did you mean checkout?"});
  expect_said(tenant.plumb({"explain", "deploy/chekout"}), 1,
              {"did you mean Deployment/checkout?"});
  expect_said(tenant.plumb({"explain", "checkout"}), 0, {"UnknownContainer", R"("first"?)"});
  expect_said(tenant.plumb({"explain", "baskte"}), 0, {"did you mean Deployment/basket?"});
  expect_said(tenant.plumb({"explain", "deploy/basket"}), 1, {"the VPA baskte targets"});
}

void escapes_stay_text(Scenario& it) {
  it.autoscale({}, {.recommender = "nobody"}, {{"1", "\x1b]0;title\a"}});
  it.admin().patch(it.path(kinds::vpa, "web", "status"), members(R"("status": {"conditions": [
      {"type": "UpdateHeld", "status": "True", "reason": "\u001b[2J", "message": "a\r\u009b1m\u202e"}]})"));
  const Tenant tenant{it};
  for (const auto* const format : {"text", "json"}) {
    const auto output = tenant.plumb({"explain", "web", "-o", format});
    expect_said(output, 0, {"]0;title"});
    for (const std::string_view control : {"\x1b", "\a", "\r", "\xc2\x9b", "\xe2\x80"}) {
      expect(output.text.find(control) == std::string::npos, "{:?} reached the terminal", control);
    }
  }
}

}  // namespace

/// `plumb explain` as a tenant, and the holds that no other suite provokes.
PLUMB_SUITE(explain_suite) {
  auto flags = every_gate;
  flags["eviction-rate-limit"] = "0";
  Suite suite{.name = "Explain", .replicas = {{Command::run, flags}}};
  suite.add("TheStepsEndAtTheTargetInTheStatus", steps_end_at_the_status);
  suite.add("ItWorksAsAKubectlPlugin", works_as_a_kubectl_plugin);
  suite.add("WithoutARightItShowsWhatItCanAndNamesTheRight", missing_rights_are_named);
  suite.add("ThePodAskedAboutComesFirstOrTheMissingRightIsNamed",
            a_pod_is_found_or_the_right_named);
  suite.add("AMistypedNameGetsTheNearestRealOne", slips_get_the_nearest_name);
  suite.add("AnObjectsTextCannotReachTheTerminalAsAnEscape", escapes_stay_text);
  add_hold_cases(suite);
  return suite;
}

}  // namespace plumb::e2e
