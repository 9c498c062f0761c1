#include "kube/api/encode.hpp"
#include "kube/api/policy_vpa.hpp"
#include "kube/base/yaml.hpp"
#include "kube/client/read_file.hpp"
#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/harness/tenant.hpp"
#include "tests/e2e/inspection/inspection.hpp"
#include "tests/e2e/install/release.hpp"
#include "tests/e2e/node/node.hpp"

namespace plumb::e2e {
namespace {

/// `steady_target`, rounded up.
constexpr auto rounded_target = "587m/600Mi";

std::string example_file() { return sandbox::source_path("deploy/examples/fleet-policies.yaml"); }

std::string policy_path(std::string_view name) {
  return kinds::sizing_policy.path({.name = Name{name}});
}

std::string vpa_name_of(const Workload& workload) {
  return kube::policy_vpa_name({.kind = Name{workload.kind->name}, .name = Name{workload.name}})
      .str();
}

std::optional<Document> policy_vpa(const Scenario& it, const Workload& workload) {
  return it.admin().find(it.path(kinds::vpa, vpa_name_of(workload)));
}

void await_vpa(const Scenario& it, const Workload& workload, bool exists = true) {
  wait_until(
      fmt::format("{} has {} VPA from a policy", workload.name, exists ? "a" : "no"),
      [&] { return policy_vpa(it, workload).has_value() == exists; }, 5s);
}

void await_policy_status(const Scenario& it, std::string_view policy, std::string_view counts) {
  wait_until(fmt::format("the status of {} has {}", policy, counts), [&] {
    const auto status = field(it.admin().get(policy_path(policy)), "/status");
    auto wanted = status;
    wanted.merge_patch(members(counts));
    return status == wanted && field(status, "/conditions/0/status") == "True";
  });
}

void label(const Scenario& it, const std::string& env) {
  it.admin().patch(kinds::name_space.path({.name = it.ns()}),
                   {{"metadata", {{"labels", {{"env", env}}}}}});
}

/// Each time counts from now.
void set_production_window(const Scenario& it, Duration opens, Duration closes) {
  const auto clock = [](Duration from_now) {
    return kube::format_time(sandbox::now() + from_now).substr(11, 5);
  };
  const auto window = fmt::format("{}-{} UTC", clock(opens), clock(closes));
  it.admin().patch(policy_path("production"),
                   {{"spec", {{"decreaseWindows", Document::array({window})}}}});
}

std::string example_as_chart_values() {
  Document policies;
  kube::for_each_document(sandbox::must(kube::read_file(example_file())), {}, [&](const auto& one) {
    const auto policy = Document::parse(one.json.value());
    policies[field(policy, "/metadata/name").template get<std::string>()] = policy["spec"];
  });
  return fmt::format(R"("namespaces": [], "policies": {},
      "flags": {{"min-history": "0s", "trial-duration": "0s"}})",
                     policies.dump());
}

void expect_preview(const Scenario& dev, const Workload& web) {
  wait_until("the preview has the new size", [&] {
    const auto printed =
        inspect_as_admin(dev, {"plan", "-f", example_file(), "-n", dev.ns().str(), "-o", "json"});
    expect(printed.status == 0, "plumb plan failed: {}", printed.err);
    const auto workload = field(Document::parse(printed.out), "/workloads/0");
    expect_equal("the workload", workload["name"], web.name);
    expect_equal("its policy", workload["policy"], "everywhere");
    return field(workload, "/containers/0/wanted") ==
           members(R"("requests": {"cpu": "587m", "memory": "600Mi"},
                      "limits": {"memory": "600Mi"})");
  });
  expect_words("the preview", inspect_as_admin(dev, {"plan", "-f", example_file()}).out,
               {"Deployment/web", "InPlaceOrRecreate", "2 → 587m", "4 → none"});
}

void expect_explanation(const Scenario& prod, const Workload& web) {
  prod.admin().patch(prod.path(kinds::deployment, web.name),
                     members(R"("metadata": {"annotations": {"plumb.vpa/hpa": "Yield"}})"));
  const Tenant tenant{prod};
  std::string text;
  wait_until("explain names the workload's annotation", [&] {
    text = tenant.plumb({"explain", "deployment/web"}).text;
    return text.find("annotation on Deployment/web") != std::string::npos;
  });
  expect_words("the explanation", text,
               {"SizingPolicy production", "cpu=None,memory=1x", "only in new pods"});
}

void example_sets_up_a_fleet(Scenario& prod) {
  const auto staging = prod.neighbour("staging");
  const auto dev = prod.neighbour("dev");
  label(prod, "prod");
  label(staging, "staging");
  Release release{prod, example_as_chart_values()};
  release.start();
  release.await_reached();
  await_policy_status(prod, "production", R"("covered": 0)");
  set_production_window(prod, 6h, 7h);

  const Workload web{.replicas = 2, .containers = {{"2/2Gi", "4/4Gi"}}, .usage = steady_usage};
  const Workload small{.name = "small",
                       .replicas = 2,
                       .containers = {{"100m/100Mi", "1/4Gi"}},
                       .usage = steady_usage};
  const Workload database{.kind = &kinds::stateful_set, .name = "db", .replicas = 1};
  auto labelled = workload_object(database);
  labelled["metadata"]["labels"]["app.kubernetes.io/component"] = "database";
  prod.create(kinds::stateful_set, labelled);
  const auto in_dev = dev.deploy(web);
  const auto in_staging = staging.deploy(web);
  prod.deploy(web);
  prod.deploy(small);
  await_vpa(prod, small);

  for (const auto& pod : staging.await_requests(web, rounded_target))
    expect_equal("the memory limit", pod->containers[0].spec.limits.memory->str(), "600Mi");
  staging.expect_kept(web, in_staging);
  prod.await_requests(small, rounded_target);
  prod.await_condition("UpdateHeld", {"OutsideDecreaseWindow"}, vpa_name_of(web));
  prod.await_requests(web, "2/2Gi");
  dev.await_target(rounded_target, vpa_name_of(web));
  dev.expect_untouched(web, in_dev);
  await_vpa(prod, database, false);
  await_policy_status(prod, "everywhere", R"("covered": 1, "acting": 0, "lostToPolicies": 3)");
  await_policy_status(prod, "production", R"("covered": 2, "acting": 2)");
  expect_preview(dev, web);
  dev.admin().patch(dev.path(kinds::deployment, web.name), {{"spec", {{"replicas", 0}}}});
  wait_until("web has no pods", [&] { return dev.pods(web).empty(); });
  expect_preview(dev, web);

  set_production_window(prod, -1h, 1h);
  const auto resized = prod.await_requests(web, rounded_target);
  expect_explanation(prod, web);
  for (const auto& pod : resized) prod.admin().remove(kinds::pod.path(pod->meta.key));
  prod.await_pods(web, "has no CPU limit, and a memory limit equal to its request",
                  [](const Pod& pod) {
                    return pod.containers[0].spec ==
                           kube::Requirements{size_from(rounded_target), size_from("/600Mi")};
                  });
  release.expect_enough_rights();

  for (const auto* name : {"everywhere", "staging", "production"})
    prod.admin().remove(policy_path(name));
  await_vpa(prod, web, false);
  await_vpa(dev, web, false);
}

void expect_refused(const Scenario& it, std::string_view spec, const std::string& field_name) {
  auto policy = kube::new_object(kinds::sizing_policy, {.name = Name{"bad"}});
  policy["spec"] = members(spec);
  const auto answer = it.admin().send({.method = kube::Method::post,
                                       .path = kinds::sizing_policy.path() + "?dryRun=All",
                                       .body = policy.dump()});
  expect_words("the API server's answer", answer.body, {"Invalid", field_name});
  const auto file = it.cluster().scratch.write("bad-policy.json", policy.dump());
  const auto printed = inspect_as_admin(it, {"plan", "-f", file});
  expect_equal("the exit status", printed.status, 1);
  expect_words("the error of plumb plan", printed.err, {field_name});
}

void bad_policies_are_refused(Scenario& it) {
  expect_refused(it, R"("percent": 101)", "spec.percent");
  expect_refused(it, R"("kinds": ["Pod"])", "spec.kinds[0]");
  expect_refused(it, R"("minHistory": "7d")", "spec.minHistory");
  expect_refused(it, R"("limits": {"memory": "0.5x"})", "spec.limits");
  expect_refused(it, R"("decreaseWindows": ["22:00-05:00"])", "spec.decreaseWindows");
  expect_refused(it, R"("updatePolicy": {"updateMode": false})", "spec.updatePolicy.updateMode");
  expect_refused(it,
                 R"("workloadSelector": {"matchExpressions": [{"key": "a", "operator": "In"}]})",
                 "spec.workloadSelector");
}

void expect_operator_is_covered_until_it_has_a_vpa(const Scenario& it) {
  const Workload birds{.kind = &flock, .name = "birds"};
  auto owner = kube::new_object(flock, {.name = Name{birds.name}});
  owner["spec"] = {{"replicas", 1}, {"selector", "app=owned"}};
  const Workload owned{.name = "owned", .replicas = 1};
  it.create(kinds::deployment, owned_by(workload_object(owned), it.create(flock, owner)));
  await_vpa(it, owned);
  it.autoscale(birds, {.mode = "Off"});
  await_vpa(it, owned, false);
  it.admin().remove(it.path(kinds::vpa, birds.name));
  await_vpa(it, owned);
}

void crd_arrives_and_every_name_works(Scenario& it) {
  const auto& control_plane = it.cluster().control_plane;
  const auto crd = sandbox::source_path("deploy/crds/sizingpolicies.yaml");
  control_plane.kubectl({"delete", "--filename", crd});
  const Workload web{.replicas = 1, .usage = steady_usage};
  const Workload namesake{.kind = &kinds::cron_job};
  const Workload idle{.name = "idle", .replicas = 0};
  it.deploy(web);
  it.create(kinds::cron_job, workload_object(namesake));
  std::vector<Workload> longest;
  for (const char last : {'a', 'b'}) {
    auto object = workload_object(idle);
    object["metadata"]["name"] = longest.emplace_back().name = std::string(252, 'n') + last;
    it.create(kinds::deployment, object);
  }
  it.start({.flags = {{"vpa-object-namespace", it.ns().str()}}});

  control_plane.apply({crd});
  const auto name = std::string(253, 'p');
  it.admin().create(kinds::sizing_policy.path(),
                    kube::new_object(kinds::sizing_policy, {.name = Name{name}}));
  await_policy_status(it, name, R"("covered": 4, "acting": 0)");
  for (const auto& workload : {web, namesake, longest[0], longest[1]}) {
    expect_equal("the target", field(policy_vpa(it, workload).value(), "/spec/targetRef/name"),
                 workload.name);
  }
  it.await_target(rounded_target, vpa_name_of(web));
  expect_operator_is_covered_until_it_has_a_vpa(it);

  it.admin().remove(it.path(kinds::deployment, web.name));
  wait_until("the garbage collector has deleted the VPA", [&] { return !policy_vpa(it, web); });
  it.admin().remove(policy_path(name));
  await_vpa(it, namesake, false);
}

}  // namespace

/// A policy reaches every namespace, so these have a cluster of their own.
PLUMB_SUITE(policies_suite) {
  Suite suite{.name = "Policies", .prepare = install_flocks, .one_at_a_time = true};
  suite.add("TheExampleSetsUpAFleetThroughTheChart", example_sets_up_a_fleet, with_resizes_of_1_34);
  suite.add("TheApiServerAndPlanRefuseTheSameBadPolicies", bad_policies_are_refused);
  suite.add("TheCrdMayArriveLateAndEveryWorkloadGetsItsOwnVpa", crd_arrives_and_every_name_works);
  return suite;
}

}  // namespace plumb::e2e
